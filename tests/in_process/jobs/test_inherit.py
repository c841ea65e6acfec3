"""The job that passes tags from servers to volumes, and on to snapshots."""

import pytest


def policy(user, mode='enforce', rules=None, **fields):
    keys = {'team': {'inherit': True, **(rules or {})}}
    user.colleague('manager').tags.set_policy(
        'p', {'mode': mode, 'keys': keys, **fields}
    )


def child_of(user, type_name, *parents, tags=None):
    made = user.create(type_name, tags)
    user.cloud.providers[type_name].update(made, parent_ids=parents)
    return made


def teams(user, *resources):
    """Run the job, and return each resource's team."""
    user.cloud.run_jobs('inherit')
    tags = {each.resource_id: each.tags for each in user.tags.resources()}
    return [tags[each].get('team') for each in resources]


@pytest.fixture
def server(project):
    return project.create_server({'team': 'blue', 'other': 'x'})


def test_a_key_passes_down_in_one_run_and_follows_changes(project, server):
    policy(project, resource_types=['instance'])
    family = [
        child_of(project, name, server)
        for name in ('volume', 'network-interface', 'elastic-ip')
    ]
    family += [child_of(project, name, family[0]) for name in ('snapshot', 'backup')]
    for value in ('blue', 'red', None):
        project.tags.update('instance', server, {'team': value})
        assert teams(project, *family) == [value] * 5
    assert project.tags.get('volume', family[0]) == {}


def test_a_value_that_was_set_by_hand_is_spared(project, server):
    policy(project)
    before, same, after = (
        child_of(project, 'volume', server, tags=tags)
        for tags in ({'team': 'mine'}, {'team': 'blue'}, None)
    )
    teams(project)
    project.tags.update('volume', after, {'team': 'mine'})
    project.tags.update('instance', server, {'team': 'red'})
    assert teams(project, before, same, after) == ['mine', 'blue', 'mine']


def test_an_inherited_value_replaces_a_default(project, server):
    policy(project, rules={'default': 'nobody'})
    volume = child_of(project, 'volume', server)
    project.tags.with_options('defaults').update('volume', volume, {'k': 'v'})
    assert teams(project, volume) == ['blue']


def test_a_child_keeps_its_tag_when_its_parent_goes(cloud, project, server):
    policy(project)
    detached, volume = (child_of(project, 'volume', server) for _ in range(2))
    backup = child_of(project, 'backup', volume)
    teams(project)
    cloud.providers['volume'].update(detached, parent_ids=[])
    project.delete('volume', volume)
    cloud.run_jobs('purge')
    assert teams(project, detached, backup) == ['blue', 'blue']


@pytest.mark.parametrize(('protected', 'expected'), [(False, 'red'), (True, 'green')])
def test_moving_a_volume_changes_no_protected_tag(
    cloud, project, server, protected, expected
):
    policy(project, rules={'protected': protected})
    volume = child_of(project, 'volume', server)
    teams(project)
    project.colleague('manager').tags.update('instance', server, {'team': 'green'})
    assert teams(project, volume) == ['green']
    cloud.providers['volume'].update(
        volume, parent_ids=[project.create_server({'team': 'red'})]
    )
    assert teams(project, volume) == [expected]


def test_nothing_passes_in_doubt_or_between_projects(cloud, project, stranger, server):
    for user in (project, stranger):
        policy(user)
    shared = child_of(project, 'volume', server, project.create_server({'team': 'red'}))
    foreign = child_of(stranger, 'network-interface', server)
    assert 'its servers disagree' in cloud.run_jobs('inherit')
    assert teams(project, shared) == teams(stranger, foreign) == [None]


def test_an_audit_only_shows_what_would_pass(project, server):
    policy(project, 'audit', {'required': True})
    volume = child_of(project, 'volume', server)
    assert teams(project, volume) == [None]
    (violation,) = project.tags.compliance()
    assert violation.repair == {'team': 'blue'}


def test_a_dry_run_changes_nothing(cloud, project, server):
    policy(project)
    volume = child_of(project, 'volume', server)
    assert f"{volume} would be 'blue'" in cloud.run_jobs('inherit', dry_run=True)
    assert project.tags.get('volume', volume) == {}
