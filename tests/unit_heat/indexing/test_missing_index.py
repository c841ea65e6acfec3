"""A function that reads an index where there is none."""

import json
from unittest import mock

import pytest
from heat.common import exception
from heat.engine import stack as heat_stack

from heat_plugins import stack as our_stack
from heat_plugins.engine import stacks
from heat_plugins.indexing import missing_index
from tests.support import engine
from tests.unit_heat.indexing.test_index_functions import NAME, group, hot
from tests.unit_heat.indexing.test_nested_groups import chain, counted, scaling

LEADER = {'if': [{'equals': ['%index%', 0]}, 'leader', 'follower']}
CONDITIONS = {'first': {'equals': ['%index%', 0]}, 'never': False}


@pytest.fixture(autouse=True)
def _our_stack_class(monkeypatch):
    monkeypatch.setattr(heat_stack, 'Stack', our_stack.Stack)


def plain(value):
    return {'type': 'OS::Heat::None', 'properties': {'value': value}}


def load(subject, files=None):
    return engine.load(hot(subject, conditions=CONDITIONS), files=files)


@pytest.mark.parametrize('around', [scaling, chain, dict])
@pytest.mark.parametrize(
    'member',
    [
        plain(NAME),
        plain(LEADER),
        plain({'if': ['first', 'a', 'b']}),
        plain({'list_join': ['-', ['web', NAME]]}),
        plain({'get_attr': ['port0', 'list', '%index%']}),
        group(NAME, index_var='<n>'),
        group({'if': [{'equals': ['<n>', 0]}, NAME, 'b']}, index_var='<n>'),
        group('x', removal_policies=[{'resource_list': [NAME]}]),
    ],
)
def test_a_new_template_is_refused_with_the_reason(around, member):
    with pytest.raises(
        exception.StackValidationFailed, match='uses %index%, but it is'
    ):
        load(around(member)).validate()


@pytest.mark.parametrize('around', [scaling, chain, dict])
@pytest.mark.parametrize(
    'member',
    [
        group(NAME),
        group(LEADER),
        plain({'list_join': ['', ['for later: %index%']]}),
        plain({'get_param': ['literal', '%index%']}),
        plain({'if': ['never', NAME, 'b']}),
    ],
)
def test_what_has_an_index_or_needs_none_passes(around, member):
    loaded = load(around(member))
    loaded.validate()
    assert not list(missing_index.find(loaded))


@pytest.mark.parametrize('between', [scaling, chain])
def test_one_variable_for_two_groups_with_a_level_between_is_refused(between):
    with pytest.raises(exception.StackValidationFailed, match='its own index_var'):
        load(counted(between(group(NAME)), variable='%index%')).validate()
    # As on stock Heat, plain text gets the outer index.
    load(counted(between(group('n-%index%')), variable='%index%')).validate()


def test_a_group_that_only_some_members_have_is_refused():
    choice = {'if': [{'equals': ['%outer%', 0]}, group(NAME), plain('x')]}
    with pytest.raises(exception.StackValidationFailed, match='uses %index%'):
        load(counted(choice)).validate()


def test_a_members_nested_template_has_no_index():
    files = {'member.yaml': json.dumps(hot(plain(NAME)))}
    with pytest.raises(exception.StackValidationFailed, match='as a parameter'):
        load(counted({'type': 'member.yaml'}, variable='%index%'), files).validate()


@pytest.mark.parametrize('is_nested', [False, True])
def test_an_update_may_keep_such_a_function_but_not_add_one(is_nested):
    def stack_with(value):
        subject = scaling(plain(value))
        if not is_nested:
            return load(subject)
        return load({'type': 'n.yaml'}, {'n.yaml': json.dumps(hot(subject))})

    with mock.patch.object(stacks, 'before_update', return_value=stack_with(NAME)):
        stack_with(NAME).validate()
        with pytest.raises(exception.StackValidationFailed, match='uses %index%'):
            stack_with(LEADER).validate()
