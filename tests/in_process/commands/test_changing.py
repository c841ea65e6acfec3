import pytest

from nova_tags import client
from nova_tags.client import bulk
from tests.in_process.commands.support import (
    PORT,
    ports,
    rows,
    table,
    tag,
    tags_of,
    undo_id,
)
from tests.support.cloud import ec2_id, unique


def test_slips_are_taken_as_typed_with_a_warning(project):
    server = project.create_server({'env': 'prod', 'fleet': 'a'}, name='web')
    slips = ['--tag', 'a=1,b=2', '--tag', 'owner = ann']
    warnings = tag(project, 'set', *slips, '--type', 'server', 'web').stderr
    slips = ['--key', 'env=prod', '--key', 'fl*']
    warnings += tag(project, 'unset', *slips, '--type', 'all', 'web').stderr
    warnings += tag(project, 'unset', '--all', '--match-tag', 'env=dev').stderr
    for meant in ('--tag a=1 --tag b=2', '--tag owner=ann', '--key env', '--key fleet'):
        assert f'Did you mean {meant} ?' in warnings
    assert 'No server matches the filters' in warnings
    assert project.tags.get('instance', server) == {
        'env': 'prod',
        'fleet': 'a',
        'a': '1,b=2',
        'owner ': ' ann',
    }


def test_history_and_undo_of_a_command_that_took_several_requests(project, monkeypatch):
    monkeypatch.setattr(bulk, 'BATCH_SIZE', 1)
    made = [project.create(PORT, name='web-20260301'), project.create(PORT)]
    for port, value in zip(made, 'ab', strict=True):
        project.tags.update(PORT, port, {'Env': value})
    renamed = undo_id(tag(project, 'rename', '--key', 'Env', '--to-key', 'env'))
    changes = list(project.tags.history(request_id=renamed))
    assert (len(changes), len({each.request_id for each in changes})) == (4, 2)

    project.tags.update(PORT, made[0], {'env': 'later'})
    assert "the port 'web-20260301'" in tag(project, 'undo', renamed, status=1).stderr
    project.tags.update(PORT, made[0], {'env': 'a'})
    undone = undo_id(tag(project, 'undo', renamed))
    assert [project.tags.get(PORT, each) for each in made] == [
        {'Env': 'a'},
        {'Env': 'b'},
    ]

    (last,) = table(
        project, 'history', 'web-20260301', '--type', 'port', '--limit', '1'
    )
    assert (last['Resource ID'], last['Request ID']) == (made[0], undone)
    project.delete(PORT, made[1])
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
    user = project.user_id
    assert rows(history, 'Before', 'After', 'User ID', 'Request ID') == [
        ('b', None, user, undone),
        (None, 'b', user, renamed),
    ]
    then = changes[0].changed_at
    assert table(project, 'show', made[1], '--at', then) == {'env': 'b'}


def test_the_shell_format_is_safe_and_input_has_limits(project):
    server = project.create_server({'x;echo${IFS}key': '$(echo value)'})
    shown = tag(project, 'show', server, '-f', 'shell').stdout
    assert shown == 'x_echo__ifs_key="\\$(echo value)"\n'
    endless = tag(project, 'import', '/dev/zero', status=1)
    assert 'limit of 32 MiB' in endless.stderr
    long = tag(project, 'list', '--key', 5000 * ',', status=1)
    assert 'at most 4,096 characters' in long.stderr


def test_set_show_unset_and_list(project):
    key = unique('é')
    web, db = (project.create_server(name=name) for name in ('web', 'db'))
    (port,) = project.create_ports(1)
    result = tag(
        project,
        'set',
        '--tag',
        'a=b=c',
        '--tag',
        f'{key}=',
        'web',
        db,
        ec2_id(port, PORT),
    )
    assert result.stdout == ''
    assert table(project, 'show', ec2_id(web)) == {'a': 'b=c', key: ''}
    tag(project, 'unset', '--key', key, 'web')
    tag(project, 'unset', '--all', '--type', PORT, port)
    assert table(project, 'list', '--key', key, '--type', 'instance') == [
        {
            'Resource Type': 'instance',
            'Resource ID': db,
            'EC2 ID': ec2_id(db),
            'Key': key,
            'Value': '',
        }
    ]
    assert project.tags.get(PORT, port) == {}
    (row,) = table(
        project.cloud.admin, 'list', '--all-projects', '--key', key, '-c', 'Project ID'
    )
    assert row == {'Project ID': project.project_id}
    assert project.cloud.admin.tags.find(ec2_id(web)).tags == {'a': 'b=c'}


def test_mistakes_are_named_and_change_nothing(project):
    twins = [project.create_server(name='twin') for _ in range(2)]

    def refusal(*arguments, status=1):
        return tag(project, 'set', *arguments, status=status).stderr

    assert ', '.join(sorted(twins)) in refusal('--tag', 'a=1', 'twin')
    assert "No server has the name or id 'absent'" in refusal(
        '--tag', 'a=1', twins[0], 'absent'
    )
    assert 'KEY=VALUE' in refusal('--tag', 'a', twins[0], status=2)
    assert 'either resources or' in refusal('--tag', 'a=1')
    with pytest.raises(client.Ambiguous) as caught:
        project.tags.find('twin')
    assert caught.value.candidates == sorted(twins)
    assert not list(project.tags.list())


def test_a_rename_skips_conflicts_and_can_be_run_again(project):
    before = [
        {'Env': 'a'},
        {'Env': 'b', 'env': 'b'},
        {'Env': 'c', 'env': 'other'},
        {'env': '*'},
    ]
    made = ports(project, *before)
    rename = ['rename', '--key', 'Env', '--to-key', 'env']
    assert len(table(project, *rename, '--dry-run', status=1)) == 3
    assert tags_of(project, made) == before
    results = {
        row['Resource ID']: row['Result'] for row in table(project, *rename, status=1)
    }
    assert [results[each] for each in made[:3]] == [
        'changed',
        'changed',
        'skipped: it already has env=other',
    ]
    assert len(table(project, *rename, '--overwrite')) == 1
    table(project, 'rename', '--key', 'env', '--value', '*', '--to-value', 'star')
    assert tags_of(project, made) == [
        {'env': value} for value in ('a', 'b', 'c', 'star')
    ]


def test_a_plan_spares_what_changed_since_and_finishes_the_rest(project):
    made = ports(project, *[{'old': 'v'}] * 4)
    steps = bulk.plan_rename(project.tags, 'old', new_key='new')
    project.tags.update(PORT, made[0], {'new': 'theirs'})
    project.delete(PORT, made[1])
    progress = []
    done = bulk.apply(project.tags, steps, progress.append)
    assert {step.resource.resource_id for step in done if step.problem} == set(made[:2])
    assert tags_of(project, [made[0], *made[2:]]) == [
        {'old': 'v', 'new': 'theirs'},
        {'new': 'v'},
        {'new': 'v'},
    ]
    assert sum(progress) == 4


def test_set_and_unset_by_filter(project):
    made = ports(project, {'env': 'dev'}, {'env': 'dev', 'owner': 'x'}, {'env': 'prod'})
    adopt = [
        'set',
        '--tag',
        'owner=ops',
        '--type',
        'all',
        '--match-tag',
        'env=d*',
        '--match-not-tag-key',
        'owner',
    ]
    assert [row['Result'] for row in table(project, *adopt, '--dry-run')] == [
        'would change'
    ]
    assert [row['Resource ID'] for row in table(project, *adopt)] == made[:1]
    table(project, 'unset', '--key', 'env', '--type', PORT, '--match-tag-key', 'owner')
    assert tags_of(project, made) == [{'owner': 'ops'}, {'owner': 'x'}, {'env': 'prod'}]


def test_a_dry_run_on_named_resources_prints_and_changes_nothing(project):
    (port,) = ports(project, {'env': 'dev'})
    change = ['set', '--tag', 'env=prod', ec2_id(port, PORT)]
    (row,) = table(project, *change, '--dry-run')
    assert (row['Change'], row['Result']) == ('set env=prod', 'would change')
    assert tags_of(project, [port]) == [{'env': 'dev'}]
    assert tag(project, *change).stderr == ''
    twice = tag(project, *change, '--tag', 'env=qa', status=1)
    assert "'env' is given twice" in twice.stderr
    assert tags_of(project, [port]) == [{'env': 'prod'}]


def test_copy_overwrites_and_finds_a_name_of_any_type(project):
    server = project.create_server({'team': 'red', 'env': 'a'}, name='web')
    project.with_service_token().update('instance', server, {'aws:own': 'x'})
    volume = project.create('volume', {'env': 'own', 'kept': ''}, name='data')
    (row,) = table(project, 'copy', '--from', 'web', 'data')
    assert row['Was'] == 'env=own'
    assert project.tags.get('volume', volume) == {'team': 'red', 'env': 'a', 'kept': ''}


def test_guest_access_is_set_and_shown(project):
    server = project.create_server(name='web')
    assert table(project, 'guest', 'web') == [
        {'ID': server, 'Name': 'web', 'Enabled': False}
    ]
    tag(project, 'guest', '--enable', 'web')
    assert project.tags.guest_access(server).enabled
