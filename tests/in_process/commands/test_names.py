"""People see names, and no argument is dropped."""

import pytest
import sqlalchemy as sa

from tests.in_process.commands.support import PORT, rows, table, tag, undo_id
from tests.support.cloud import unique


def test_the_history_names_users_and_resources_that_are_gone(project):
    colleague = project.colleague('member')
    server = project.create_server({'env': 'dev'}, name='web')
    colleague.tags.update('instance', server, {'env': 'prod'})
    project.create_server({'env': 'other'})
    project.delete_server(server)
    found = tag(project, 'history', 'web', '-f', 'json')
    assert rows(found, 'Name', 'User', 'After') == [
        ('web', colleague.name, 'prod'),
        ('web', project.name, 'dev'),
    ]
    for user in (colleague.name, colleague.user_id):
        by_user = table(project, 'history', '--user', user)
        assert [row['After'] for row in by_user] == ['prod']
    both = ['--user', colleague.name, '--user', project.name]
    assert len(table(project, 'history', *both)) == 3
    assert 'server web' in tag(project, 'history').stdout


def test_records_from_before_names_were_kept_get_todays_names(cloud, project):
    colleague = project.colleague('member')
    colleague.create_server({'env': 'dev'}, name='web')
    with sa.create_engine(f'sqlite:///{cloud.database_file}').begin() as database:
        database.exec_driver_sql(
            'UPDATE ec2_tags_history SET user_name = NULL, resource_name = NULL, '
            'is_creation = NULL WHERE project_id = ?',
            (project.project_id,),
        )
    found = tag(project, 'history', '--user', colleague.name, '-f', 'json')
    assert rows(found, 'Name', 'User') == [('web', colleague.name)]


def test_a_name_finds_nothing_of_another_project(project, stranger):
    name = unique()
    project.create_server({'env': 'dev'}, name=name)
    assert table(stranger, 'history', name) == []
    assert table(stranger, 'history', '--user', project.name) == []


@pytest.mark.parametrize(
    ('type_name', 'noun'),
    [('instance', 'server'), ('vpc', 'network'), ('elastic-ip', 'floating IP')],
)
def test_messages_use_openstacks_words(project, type_name, noun):
    policy = {'mode': 'enforce', 'keys': {'env': {'values': ['prod']}}}
    project.colleague('manager').tags.set_policy('envs', policy)
    project.create(type_name, name='main')
    arguments = ['set', '--type', type_name, '--tag', 'env=x']
    assert f"the {noun} 'main'" in tag(project, *arguments, 'main', status=1).stderr
    assert f'No {noun} has' in tag(project, *arguments, 'absent', status=1).stderr


def test_check_fits_the_terminal_and_ends_with_a_summary(cloud, project, monkeypatch):
    monkeypatch.setenv('COLUMNS', '80')
    keys = {'env': {'required': True}, 'team': {'required': True, 'default': 'ops'}}
    project.colleague('manager').tags.set_policy('basics', {'keys': keys})
    project.create_server(name='web')
    lines = tag(project, 'check', status=1).stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert lines[-1] == 'Violations: 2. Resources: 1. Repairable with --repair: 1.'
    everywhere = table(cloud.admin, 'check', '--all-projects', status=1)
    assert project.project_name in {row['Project'] for row in everywhere}


def test_a_repeated_option_is_used_or_refused(project):
    made = {
        name: project.create(name, {'k': 'v'}) for name in ('volume', 'snapshot', PORT)
    }
    types = ['--type', 'volume', '--type', 'snapshot']
    tag(project, 'set', '--tag', 'a=1', *types, '--match-tag', 'k=v')
    tag(project, 'set', '--tag', 'b=1', *types, made['volume'], made['snapshot'])
    assert [sorted(project.tags.get(*each)) for each in made.items()] == [
        *[['a', 'b', 'k']] * 2,
        ['k'],
    ]
    for arguments in [
        ['usage', '--key', 'a', '--key', 'b'],
        ['rename', '--key', 'a', '--to-key', 'b', '--to-key', 'c'],
        ['show', '--type', 'volume', '--type', 'port', 'x'],
        ['history', '--since', 'today', '--since', 'yesterday'],
    ]:
        assert 'can be given only once' in tag(project, *arguments, status=2).stderr
    twice = project.compute.get(
        '/os-ec2-tags/history?since=2026-01-01&since=2026-02-01'
    )
    assert twice.status_code == 400


def test_a_change_to_a_key_that_heat_manages_is_warned_of(project):
    server = project.create_server({'mine': '1'}, name='web')
    from_heat = {'aws:cloudformation:stack-name': 'shop', 'env': 'prod'}
    project.with_service_token().update('instance', server, from_heat)
    assert 'Heat' not in tag(project, 'set', '--tag', 'mine=2', 'web').stderr
    for arguments in (['set', '--tag', 'env=dev'], ['unset', '--key', 'env']):
        warning = tag(project, *arguments, 'web').stderr
        assert "stack 'shop', so the next stack update will put it back" in warning


def test_an_admin_changes_every_project(cloud, project, stranger):
    key, new_key = unique(), unique()
    server = project.create_server({key: 'a'})
    # The admin's own project can keep other tags on this one.
    network = stranger.create('vpc', {key: 'a'}, shared=True)

    def now():
        return [project.tags.get('instance', server), stranger.tags.get('vpc', network)]

    everywhere = ['--all-projects', '--type', 'all']
    selection = [*everywhere, '--match-tag-key', key]
    done = tag(cloud.admin, 'set', '--tag', 'b=1', *selection, '-f', 'json')
    assert set(rows(done, 'Project')) == {
        (project.project_name,),
        (stranger.project_name,),
    }
    assert now() == [{key: 'a', 'b': '1'}] * 2
    assert cloud.admin.tags.get('vpc', network) == {}
    tag(cloud.admin, 'unset', '--key', 'b', *selection)
    renamed = tag(cloud.admin, 'rename', '--key', key, '--to-key', new_key, *everywhere)
    assert now() == [{new_key: 'a'}] * 2
    tag(cloud.admin, 'undo', undo_id(renamed))
    assert now() == [{key: 'a'}] * 2
    tag(project, 'set', '--tag', 'b=1', *selection, status=1)
