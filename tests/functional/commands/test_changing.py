from tests.functional.commands.support import rows, table, tag, undo_id
from tests.support.cloud import wait_for

PORT = 'network-interface'


def test_slips_are_taken_as_typed_with_a_warning(project):
    server = project.create_server(
        {'env': 'prod', 'fleet': 'a'}, wait=False, name='web'
    )
    slips = ['--tag', 'a=1,b=2', '--tag', 'owner = ann']
    warnings = tag(project, 'set', *slips, '--type', 'server', 'web').stderr
    slips = ['--key', 'env=prod', '--key', 'fl*']
    warnings += tag(project, 'unset', *slips, '--type', 'all', 'web').stderr
    warnings += tag(project, 'unset', '--all', '--match-tag', 'env=dev').stderr
    for meant in ('--tag a=1 --tag b=2', '--tag owner=ann', '--key env', '--key fleet'):
        assert f'Did you mean {meant} ?' in warnings
    assert 'No instance matches the filters' in warnings
    assert project.tags.get('instance', server) == {
        'env': 'prod',
        'fleet': 'a',
        'a': '1,b=2',
        'owner ': ' ann',
    }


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
    tag(project, 'inherit')
    inherited = before | {
        attached: {'team': 'red', 'env': 'own'},
        snapshot: {'team': 'red', 'env': 'own'},
        port.id: {'team': 'red', 'env': 'a'},
    }
    assert now() == inherited
    tag(project, 'copy', '--from', 'web', 'data', snapshot)
    assert now() == inherited | dict.fromkeys((loose, snapshot), inherited[port.id])


def test_history_and_undo_of_a_command_that_took_several_requests(project):
    made = project.create_ports(2)
    for port, value in zip(made, 'ab', strict=True):
        project.tags.update(PORT, port, {'Env': value})
    renamed = undo_id(tag(project, 'rename', '--key', 'Env', '--to-key', 'env'))
    changes = list(project.tags.history(request_id=renamed))
    assert (len(changes), len({each.request_id for each in changes})) == (4, 2)

    project.tags.update(PORT, made[0], {'env': 'later'})
    assert made[0][:8] in tag(project, 'undo', renamed, status=1).stderr
    project.tags.update(PORT, made[0], {'env': 'a'})
    undone = undo_id(tag(project, 'undo', renamed))
    assert [project.tags.get(PORT, each) for each in made] == [
        {'Env': 'a'},
        {'Env': 'b'},
    ]

    project.sdk.network.update_port(made[0], name='web-20260301')
    (last,) = table(
        project, 'history', 'web-20260301', '--type', 'port', '--limit', '1'
    )
    assert (last['Resource ID'], last['Request ID']) == (made[0], undone)
    project.sdk.network.delete_port(made[1])
    history = tag(
        project,
        'history',
        made[1],
        '--key',
        'env',
        '--since',
        '1 hour ago',
        '-f',
        'json',
    )
    user = project.sdk.current_user_id
    assert rows(history, 'Before', 'After', 'User ID', 'Request ID') == [
        ('b', None, user, undone),
        (None, 'b', user, renamed),
    ]
    then = changes[0].changed_at
    assert table(project, 'show', made[1], '--at', then) == {'env': 'b'}


def test_the_shell_format_is_safe_and_input_has_limits(project):
    server = project.create_server({'x;echo${IFS}key': '$(echo value)'}, wait=False)
    shown = project.openstack('ec2', 'tag', 'show', server, '-f', 'shell').stdout
    assert shown == 'x_echo__ifs_key="\\$(echo value)"\n'
    endless = project.openstack('ec2', 'tag', 'import', '/dev/zero', status=1)
    assert 'limit of 32 MiB' in endless.stderr
    long = project.openstack('ec2', 'tag', 'list', '--key', 5000 * ',', status=1)
    assert 'at most 4,096 characters' in long.stderr
