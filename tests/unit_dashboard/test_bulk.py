"""Changing many resources, with the form or a spreadsheet."""

import csv
import io

import pytest
from django import test

from nova_tags.client import cells
from tests.unit_dashboard.browsing import AWKWARD, PANEL


def _edit_all(visit, project, *rows):
    user = visit(project)
    user.follow('Edit All Matching')
    for action, key, value in rows:
        user.add_row()
        user.fill('Action', action)
        user.fill('Key', key)
        user.fill('Value', value)
    user.follow('Preview')
    return user


def test_a_change_is_previewed_applied_and_undone(visit, project):
    web = project.create_server({'env': 'prod', AWKWARD: AWKWARD}, name='web')
    db = project.create_server({'env': 'prod', 'owner': 'dba'}, name='db')
    full = {f'{number:02}' + 'k' * 126: 'v' * 256 for number in range(50)}
    project.create_server(full, name='full')
    other = project.create_server(name='other')
    user = visit(project)
    for name in ('web', 'db', 'full'):
        user.check(name)
    user.follow('Edit Selected')
    user.fill('Key', 'aws:team')
    user.fill('Value', AWKWARD)
    user.add_row()
    user.fill('Action', 'remove')
    user.fill('Key', 'owner')
    user.follow('Preview')
    user.sees('reserved')
    assert user.fields('Value')[0].value == AWKWARD
    user.fields('Key')[0].value = 'team'
    user.follow('Preview')
    user.sees('2 resources will change', '1 change will be skipped', 'at most 50 tags')
    assert 'team' not in project.tags.get('instance', web)

    project.tags.update('instance', web, {'team': 'theirs'})
    user.follow('Apply')
    user.sees('1 resource was changed', '1 change was skipped')
    assert project.tags.get('instance', db) == {'env': 'prod', 'team': AWKWARD}
    assert project.tags.get('instance', web)['team'] == 'theirs'
    assert project.tags.get('instance', other) == {}
    user.follow('Undo')
    user.sees('2 changes were undone')
    assert project.tags.get('instance', db) == {'env': 'prod', 'owner': 'dba'}


@pytest.mark.parametrize(
    ('rows', 'message'),
    [
        ([], 'Give the key of a tag to set or remove'),
        ([('set', '', 'v')], 'A tag key cannot be empty'),
        ([('set', 'k', '1'), ('set', ' k ', '2')], "'k' is given twice"),
        ([('set', 'k', '1'), ('remove', 'k', '')], "'k' is both set and removed"),
        ([('set', 'k', 'v' * 257)], 'the limit is 256'),
        ([('set', 'env', 'prod')], 'Nothing to change'),
        ([('remove', 'Env', '')], "Nothing selected has the key 'Env'"),
    ],
)
def test_what_would_change_nothing_is_explained(visit, project, rows, message):
    project.create_server({'env': 'prod'})
    user = _edit_all(visit, project, *rows)
    user.sees(message)
    assert user.controls('Apply') == []


def test_a_key_in_another_letter_case_is_warned_of(visit, project):
    project.create_server({'env': 'prod'})
    user = _edit_all(visit, project, ('set', 'Env', 'x'), ('set', 'Env', 'x'))
    user.sees("'Env' is set beside 'env'", '1 resource will change')


def test_a_selection_can_be_empty_or_outdated(visit, project):
    project.create_server(name='stays')
    volume = project.create_volume(name='goes')
    user = visit(project)
    user.follow('Edit Selected')
    user.sees('tick the resources')
    user.go(PANEL)
    user.check('stays')
    user.check('goes')
    user.follow('Edit Selected')
    project.delete('volume', volume)
    user.fill('Key', 'k')
    user.follow('Preview')
    user.sees('1 of those selected no longer exist', '1 resource will change')


def test_a_preview_applies_only_in_its_own_project(visit, cloud, project):
    server = project.create_server()
    user = _edit_all(visit, project, ('set', 'k', 'v'))
    stranger = cloud.new_member()
    stranger.create_server()
    other = _edit_all(visit, stranger, ('set', 'k', 'v'))
    plan = '//input[@name="plan"]'
    other.find(plan)[0].value = user.find(plan)[0].value
    other.follow('Apply')
    other.sees('That preview is not of this project')
    assert project.tags.get('instance', server) == {}


def test_a_plan_that_django_would_not_take_back_is_refused(visit, project):
    project.create_ports(100)
    with test.override_settings(DATA_UPLOAD_MAX_MEMORY_SIZE=2000):
        _edit_all(visit, project, ('set', 'k', 'v')).sees('This change is too large')


@pytest.mark.parametrize(
    ('path', 'target'),
    [
        ('edit/?tag-key=k', 'resources/?tag-key=k'),
        ('apply/', 'history/'),
    ],
)
def test_the_address_of_a_form_leads_to_a_list(visit, project, path, target):
    assert visit(project, PANEL + path).url == PANEL + target


def test_the_spreadsheet(visit, project):
    server = project.create_server({'note': AWKWARD, AWKWARD: 'v'}, name='web')
    user = visit(project, PANEL + '?resource_type=instance&not-tag:owner=*')
    (row,) = user.download_rows()
    assert (row['tag:note'], row['tag:owner']) == (cells.quote(AWKWARD), '')

    text = user.download()
    user.follow('Upload')
    user.follow('Preview')
    user.sees('Choose a workbook or a CSV file of at most 10 MiB')
    user.upload(text + 'instance,,absent,,\n')
    user.sees("Line 3: No server has the name 'absent'")
    edited = io.StringIO()
    csv.writer(edited).writerows([row.keys(), (row | {'tag:owner': 'ops'}).values()])
    user.upload(edited.getvalue())
    user.sees('1 resource will change', 'owner: no tag → ops')
    user.follow('Apply')
    saved = {'note': AWKWARD, AWKWARD: 'v', 'owner': 'ops'}
    assert project.tags.get('instance', server) == saved


def test_a_removal_with_a_value_spares_other_values(visit, project):
    made = [project.create_server({'env': value}) for value in ('test', 'prod')]
    user = _edit_all(visit, project, ('remove', 'env', 'test'))
    user.follow('Apply')
    assert [project.tags.get('instance', each) for each in made] == [
        {},
        {'env': 'prod'},
    ]


def test_a_preview_shows_every_change(visit, project):
    project.create_ports(125)
    assert len(_edit_all(visit, project, ('set', 'k', 'v')).find('//tbody/tr')) == 125


def test_a_key_that_heat_manages_is_warned_of(visit, project):
    from_heat = {'aws:cloudformation:stack-name': 'shop', 'env': 'prod'}
    project.with_service_token().update('instance', project.create_server(), from_heat)
    _edit_all(visit, project, ('set', 'env', 'dev')).sees('next stack update')
