"""What only real services, or the real ``openstack`` program, can show.

``project.openstack`` starts that program, which takes seconds. The other helpers run
a command in this process. The commands' own rules are in tests/in_process/commands.
"""

from tests.in_process.commands import shell
from tests.in_process.commands.support import PORT, rows, table, tag, undo_id
from tests.support import sheets
from tests.support.cloud import ec2_id, unique, wait_for


def test_server_list(project):
    for name, tags in [
        ('a', {'env': 'prod', 'owner': 'x'}),
        ('b', {'env': 'prod', 'Name': '=1+1'}),
        ('c', {'env': 'dev'}),
    ]:
        project.create_server(tags, name=name, wait=False)
    filters = ['--tag', 'env=*', '--not-tag', 'env=dev', '--not-tag-key', 'owner']
    columns = [
        '--tag-column',
        'env',
        '--tag-column',
        'Name',
        '-c',
        'Name',
        '-c',
        'env',
        '-c',
        'tag:Name',
    ]
    text = project.openstack(
        'ec2', 'server', 'list', *filters, *columns, '-f', 'csv'
    ).stdout
    assert text.splitlines() == ['"Name","env","tag:Name"', '"b","prod","\'=1+1"']
    listed = rows(shell.openstack(project, 'ec2', 'server', 'list', '-f', 'json'))
    assert sorted(row['Name'] for row in listed) == ['a', 'b', 'c']


def test_copy_and_inherit(project):
    server = project.create_server({'team': 'red', 'env': 'a'}, True, name='web')
    project.with_service_token().update('instance', server, {'aws:own': 'x'})
    attached, loose = project.create_volume(), project.create_volume()
    snapshot = project.create_snapshot(attached)
    cinder = project.sdk.block_storage
    cinder.update_volume(loose, name='data')
    project.sdk.compute.create_volume_attachment(server, attached)
    wait_for(lambda: cinder.get_volume(attached).status == 'in-use')
    (port,) = project.sdk.network.ports(device_id=server)
    for each in (attached, loose):
        project.tags.update('volume', each, {'env': 'own'})

    def now():
        return {each.resource_id: each.tags for each in project.tags.resources()}

    before = now()
    assert len(table(project, 'inherit', '--dry-run')) == 3
    assert now() == before
    project.openstack('ec2', 'tag', 'inherit')
    inherited = before | {
        attached: {'team': 'red', 'env': 'own'},
        snapshot: {'team': 'red', 'env': 'own'},
        port.id: {'team': 'red', 'env': 'a'},
    }
    assert now() == inherited
    tag(project, 'copy', '--from', 'web', 'data', snapshot)
    assert now() == inherited | dict.fromkeys((loose, snapshot), inherited[port.id])


def test_a_stale_workbook_is_imported_and_undone(project, tmp_path):
    made = {
        name: project.create_server({'env': 'dev'}, wait=False, name=name)
        for name in ('edited', 'changed', 'deleted')
    }
    path = tmp_path / 'tags.xlsx'
    project.openstack('ec2', 'tag', 'export', path, '--type', 'server')
    colleague = project.colleague('member')
    colleague.tags.update('instance', made['changed'], {'env': 'qa'})
    colleague.delete_server(made['deleted'])
    sheets.edit(path, {'edited': {'tag:env': 'prod'}})
    imported = project.openstack('ec2', 'tag', 'import', path)

    def now():
        return {
            each.name: each.tags['env'] for each in project.tags.resources('instance')
        }

    assert now() == {'edited': 'prod', 'changed': 'qa'}
    project.openstack('ec2', 'tag', 'undo', undo_id(imported))
    assert now() == {'edited': 'dev', 'changed': 'qa'}
    name = colleague.sdk.config.config['auth']['username']
    by_name = tag(project, 'history', '--user', name, '-f', 'json')
    assert rows(by_name, 'Name', 'User') == [('changed', name)]
    assert len(table(project, 'history', 'deleted')) == 1


def test_a_repair_names_the_creator_and_is_undone(cloud, project):
    volume = project.create_volume()
    made = {
        'instance': project.create_server(wait=False),
        'volume': volume,
        'snapshot': project.create_snapshot(volume),
    }
    address = project.sdk.network.create_ip(floating_network_id=cloud.public)
    manager = project.colleague('manager')
    keys = {'owner': {'required': True, 'default': '$user'}}
    manager.tags.set_policy('owners', {'mode': 'enforce', 'keys': keys})
    repaired = tag(manager, 'check', '--repair', '-f', 'json', status=1)
    assert (address.floating_ip_address, 'left') in rows(repaired, 'Name', 'Result')
    creator = project.sdk.config.config['auth']['username']
    assert [project.tags.get(*each) for each in made.items()] == [
        {'owner': creator}
    ] * 3
    tag(manager, 'undo', undo_id(repaired))
    assert list(project.tags.list()) == []

    launched = project.post_server().headers['x-openstack-request-id']
    assert 'requires the tag' in tag(project, 'undo', launched, status=1).stderr


def test_an_admin_passes_tags_on_in_every_project(cloud, project):
    key = unique()
    server = project.create_server({key: 'red'}, networked=True)
    (port,) = project.sdk.network.ports(device_id=server)
    tag(cloud.admin, 'inherit', '--all-projects', '--key', key, '--type', 'port')
    assert project.tags.get(PORT, port.id) == {key: 'red'}


def test_resources_are_found_by_their_real_names_and_ids(cloud, project):
    server = project.create_server({'env': 'a'}, wait=False, name='web')
    (port,) = project.create_ports(1)
    project.sdk.network.update_port(port, name='web-20260301')
    assert table(project, 'show', 'web') == {'env': 'a'}
    assert project.tags.find('web-20260301', PORT).resource_id == port
    assert cloud.admin.tags.find(ec2_id(server)).tags == {'env': 'a'}
