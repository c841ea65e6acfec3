"""What only real services, or the real ``openstack`` program, can show.

``project.openstack`` starts that program, which takes seconds. The other helpers run
a command in this process. The commands' own rules are in tests/in_process/commands.
"""

from tests.in_process.commands import shell
from tests.in_process.commands.support import PORT, rows, table, tag, undo_id
from tests.support.cloud import ec2_id, wait_for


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


def test_export_import_and_undo(project, tmp_path):
    (port,) = project.create_ports(1)
    project.tags.update(PORT, port, {'env': 'dev'})
    exported = project.openstack('ec2', 'tag', 'export', '-', '--type', 'port').stdout
    path = tmp_path / 'tags.csv'
    path.write_text(exported.replace('"dev"', '"prod"'), encoding='utf-8')
    imported = project.openstack('ec2', 'tag', 'import', path)
    assert project.tags.get(PORT, port) == {'env': 'prod'}
    project.openstack('ec2', 'tag', 'undo', undo_id(imported))
    assert project.tags.get(PORT, port) == {'env': 'dev'}


def test_resources_are_found_by_their_real_names_and_ids(cloud, project):
    server = project.create_server({'env': 'a'}, wait=False, name='web')
    (port,) = project.create_ports(1)
    project.sdk.network.update_port(port, name='web-20260301')
    assert table(project, 'show', 'web') == {'env': 'a'}
    assert project.tags.find('web-20260301', PORT).resource_id == port
    assert cloud.admin.tags.find(ec2_id(server)).tags == {'env': 'a'}
