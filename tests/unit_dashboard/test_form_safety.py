"""A form stays with its project, and can be sent twice."""

import copy

import pytest

from tests.unit_dashboard.browsing import PANEL


def _to_apply(user):
    user.go(PANEL + 'resources/')
    user.follow('Edit All Matching')
    user.fill('Key', 'team')
    user.follow('Preview')
    return 'Apply', '1 resource was changed'


def _to_undo(user):
    user.follow(_to_apply(user)[0])
    return 'Undo', '1 change was undone'


def _to_save_policy(user):
    user.go(PANEL + 'policies/create/')
    user.fill('Name', 'new')
    user.fill('Key', 'team')
    user.follow('Preview')
    return 'Save Policy', 'Saved the policy new'


def _to_delete_policy(user):
    user.go(PANEL + 'policies/')
    return 'Delete Policy', 'Deleted the policy p'


def _to_repair_all(user):
    user.go(PANEL + 'compliance/')
    return 'Repair All', '1 resource will change'


FORMS = [_to_apply, _to_undo, _to_save_policy, _to_delete_policy, _to_repair_all]


def furnish(manager):
    manager.tags.set_policy(
        'p', {'keys': {'env': {'required': True, 'default': 'dev'}}}
    )
    return manager.create_server()


@pytest.mark.parametrize('go_to_form', FORMS)
def test_a_form_is_refused_in_another_project(visit, cloud, manager, go_to_form):
    other = cloud.new_member().colleague('manager')
    server = furnish(other)
    furnish(manager)
    user = visit(manager)
    button, _ = go_to_form(user)
    user.client.defaults['test.user'] = visit(other).horizon_user
    user.follow(button)
    user.sees('not of this project')
    assert [policy['name'] for policy in other.tags.policies()] == ['p']
    assert other.tags.get('instance', server) == {}


@pytest.mark.parametrize('go_to_form', FORMS)
def test_a_second_click_and_a_reload_tell_the_same(visit, manager, go_to_form):
    furnish(manager)
    user = visit(manager)
    button, outcome = go_to_form(user)
    again = copy.copy(user)
    for visitor in (user, again):
        visitor.follow(button)
        visitor.sees(outcome)
    if button == 'Apply':
        user.go(user.url)
        user.sees(outcome, 'Undo')


def test_going_back_to_apply_after_an_undo_changes_nothing(visit, manager):
    server, user = furnish(manager), visit(manager)
    _to_apply(user)
    back = copy.copy(user)
    user.follow('Apply')
    user.follow('Undo')
    back.follow('Apply')
    assert manager.tags.get('instance', server) == {}
