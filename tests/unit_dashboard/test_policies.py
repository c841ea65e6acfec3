"""The pages for policies."""

import pytest

from nova_tags.model import errors, policies
from nova_tags.service import policy_validation
from tests.unit_dashboard.browsing import ADMIN_PANEL, AWKWARD, PANEL, text_of

CREATE = PANEL + 'policies/create/'


def test_a_policy_is_previewed_saved_listed_and_deleted(visit, project, manager):
    project.create_server({'Env': 'prod'})
    project.create_server({'env': 'qa', 'team': 'x'})
    user = visit(manager, PANEL + 'policies/')
    user.follow('Create Policy')
    user.fill('Name', 'our/owners')
    user.check('Instance')
    user.fill('Key', 'env')
    user.fill('Allowed values', f'prod\n {AWKWARD} \n\n')
    user.fill('Default', 'qa')
    user.add_row()
    user.fill('Key', 'team')
    user.check('Required')
    user.fill('Default', 'platform')
    user.follow('Preview')
    user.sees("its name 'our/owners' must be")
    user.fill('Name', 'owners')
    user.follow('Preview')
    user.sees("the default 'qa' of the key 'env' is not one of its values")
    user.fields('Default')[0].value = ''
    user.follow('Preview')
    user.sees('2 resources break this policy')
    assert manager.tags.policies() == []
    user.follow('Save Policy')
    keys = {
        'env': {'values': ['prod', AWKWARD]},
        'team': {'required': True, 'default': 'platform'},
    }
    stored = manager.tags.get_policy('owners')
    assert (stored['keys'], stored['resource_types']) == (keys, ['instance'])

    user.sees('Saved the policy owners')
    assert user.texts('//tbody/tr/td[3]') == ['Instance']
    assert user.texts('//tbody/tr/td[4]/div') == [
        f'env Allowed values: prod, {AWKWARD}',
        'team Required Default: platform',
    ]
    user.follow('Delete Policy')
    assert manager.tags.policies() == []


@pytest.mark.parametrize('name', ['our/owners', 'two words', '.', '-a', 'a' * 65])
def test_a_preview_refuses_a_name_in_the_words_of_the_api(visit, manager, name):
    with pytest.raises(policies.InvalidPolicy) as refusal:
        policy_validation.parse(name, {'keys': {'env': {}}}, manager.project_id)
    user = visit(manager, CREATE)
    user.fill('Name', name)
    user.fill('Key', 'env')
    user.follow('Preview')
    assert user.texts('//*[@role="alert"]') == [str(refusal.value)]
    assert user.controls('Save Policy') == []


def test_an_edit_does_not_silently_replace_another(visit, manager):
    keys = {AWKWARD: {'values': ['prod', AWKWARD], 'default': 'prod'}}
    stored, _ = manager.tags.set_policy(
        'owners', {'resource_types': ['instance'], 'keys': keys}
    )
    user = visit(manager, PANEL + 'policies/')
    user.follow('Edit Policy')
    user.fill('Mode', 'enforce')
    manager.tags.set_policy('owners', {'keys': {'theirs': {}}})
    user.follow('Preview')
    user.sees('Someone has changed')
    user.follow('Preview')
    user.follow('Save Policy')
    assert manager.tags.get_policy('owners') == {**stored, 'mode': 'enforce'}


@pytest.mark.parametrize(
    'keys',
    [{'env': {'values': ['prod', '']}}, {'env': {'default': 'a\nb'}}, {'env ': {}}],
)
def test_a_policy_that_the_form_would_damage_is_not_opened(visit, manager, keys):
    manager.tags.set_policy('owners', {'keys': keys})
    user = visit(manager, PANEL + 'policies/owners/edit/')
    user.sees('This form would lose')
    assert user.controls('Preview') == []


def test_slips_in_the_form_are_explained(visit, manager):
    manager.tags.set_policy('taken', {'keys': {'env': {}}})
    user = visit(manager, CREATE)
    user.follow('Preview')
    user.sees('This field is required')
    user.fill('Name', 'taken')
    user.check('Required')
    user.follow('Preview')
    user.sees('A rule has no key')
    user.fill('Key', 'team')
    user.follow('Preview')
    user.sees('There is a policy of that name already')
    user.add_row()
    user.fill('Key', 'team')
    user.follow('Preview')
    user.sees("The key 'team' has two rules")


def test_a_contradiction_is_warned_of(visit, manager):
    manager.tags.set_policy('first', {'keys': {'env': {}}})
    user = visit(manager, CREATE)
    user.fill('Name', 'second')
    user.fill('Key', 'Env')
    user.follow('Preview')
    user.sees('No resource breaks this policy now')
    user.follow('Save Policy')
    user.sees("It contradicts the policy 'first'")


def test_a_member_cannot_open_the_form(visit, project):
    visit(project, CREATE).sees('You are not allowed to change policies')


def test_an_admin_sets_a_policy_that_a_manager_cannot_edit(
    visit, cloud, project, manager, cloud_policy_name
):
    admin = visit(cloud.admin, ADMIN_PANEL + 'policies/')
    admin.follow('Create Policy')
    admin.fill('Name', cloud_policy_name)
    admin.fill('Key', 'cost')
    admin.check('Protected')
    admin.fill('Projects', [])
    admin.follow('Preview')
    admin.sees('Choose the projects')
    admin.fill('Projects', [project.project_id])
    admin.follow('Preview')
    admin.follow('Save Policy')
    assert project.project_name in text_of(admin.row(cloud_policy_name))
    stored = cloud.admin.tags.get_policy(cloud_policy_name)
    assert (stored['project_id'], stored['projects']) == (None, [project.project_id])
    admin.go(PANEL + 'policies/')
    admin.sees('No policies yet')

    user = visit(manager, PANEL + 'policies/')
    user.sees("The cloud's", 'cost Protected')
    assert user.controls('Edit Policy') == user.controls('Delete Policy') == []
    user.go(f'{cloud_policy_name}/edit/')
    user.sees('means the policy of another owner')


def test_guards_expiry_and_schedules_are_previewed_saved_and_edited(
    visit, project, manager
):
    project.create_server({'env': 'prod'}, 'db')
    project.create_server({'env': 'dev'}, 'box')
    user = visit(manager, CREATE)
    user.fill('Name', 'life')
    user.fill('Guard what has these tags', 'env=prod\nenv = live')
    user.check('Stopping')
    user.fill('Expire instances with these tags', 'env=dev')
    user.fill('After', 'soon')
    user.fill('Schedule instances with these tags', 'env=dev')
    user.fill('Running hours', 'Mon-Fri 07:00-19:00')
    user.follow('Preview')
    user.sees('after must be a whole number')
    user.fill('After', '14d')
    user.follow('Preview')
    user.sees('Instance db: stop', "'env' is not protected", 'Notice', 'Start')
    user.follow('Save Policy')
    user.sees('Guards env=prod|live: no stop', 'env=dev expires after 14d')
    stored = manager.tags.get_policy('life')
    assert stored['guards'] == [{'match': {'env': ['prod', 'live']}, 'deny': ['stop']}]
    for control in ('Edit Policy', 'Preview', 'Save Policy'):
        user.follow(control)
    assert manager.tags.get_policy('life') == stored


def test_a_preview_has_its_doubts_and_survives_an_outage(
    visit, cloud, manager, monkeypatch
):
    def is_down(*_):
        raise errors.Unavailable('Cinder')

    monkeypatch.setattr(type(cloud.providers['volume']), 'list_owned', is_down)
    user = visit(manager, CREATE)
    user.fill('Name', 'p')
    user.fill('Key', 'env')
    user.fill('Allowed values', 'prod, dev')
    user.follow('Preview')
    user.sees("'prod, dev' is one value", 'Cinder is not available')
    user.follow('Save Policy')
    assert manager.tags.get_policy('p')


def test_the_admin_panel_edits_the_clouds_policy_beside_a_namesake(
    visit, cloud, cloud_policy_name
):
    tags, own_project = cloud.admin.tags, cloud.admin.project_id
    tags.set_policy(cloud_policy_name, {'keys': {'own': {}}})
    of_cloud = tags.for_all_projects()
    of_cloud.set_policy(cloud_policy_name, {'projects': ['*'], 'keys': {'wide': {}}})

    def stored():
        return {
            (policy['project_id'], *policy['keys'], policy['mode'])
            for policy in tags.policies()
        }

    admin = visit(cloud.admin, f'{ADMIN_PANEL}policies/{cloud_policy_name}/edit/')
    admin.fill('Mode', 'enforce')
    admin.follow('Preview')
    admin.follow('Save Policy')
    assert stored() == {(None, 'wide', 'enforce'), (own_project, 'own', 'audit')}
    admin.go(f'{ADMIN_PANEL}policies/?name_contains={cloud_policy_name}')
    admin.follow('Delete Policy')
    assert stored() == {(own_project, 'own', 'audit')}


def test_a_preview_lists_what_would_inherit(visit, cloud, project, manager):
    stranger = cloud.new_member()
    for user, name in [(project, 'heir'), (stranger, 'foreign')]:
        server = user.create_server({'team': 'blue'})
        cloud.providers['volume'].update(user.create_volume(name), parent_ids=[server])
    by_hand, parent = (
        project.create('volume', {'team': 'red'}),
        project.create_server({'team': 'x'}),
    )
    cloud.providers['volume'].update(by_hand, parent_ids=[parent])
    user = visit(manager, CREATE)
    user.fill('Name', 'p')
    user.fill('Key', 'team')
    user.check('Inherit')
    user.follow('Preview')
    user.sees('1 resource would inherit tags', 'Volume heir: team = blue')
    assert project.tags.summary('volume') == {'team': {'red': 1}}


def test_the_list_is_searched_sorted_and_paged(visit, manager):
    for number in range(22):
        manager.tags.set_policy(f'p{number:02}', {'keys': {'env': {}}})
    user = visit(manager, PANEL + 'policies/')
    user.follow('Name')
    user.follow('Next »')
    user.sees('Displaying 21 to 22 of 22')
    assert user.texts('//tbody/tr/td[1]/a') == ['p01', 'p00']
    user.fill('Name contains', 'nothing')
    user.follow('Filter')
    user.sees('No name contains that text')
