"""What becomes of a group's members when nobody asked for new values."""

from unittest import mock

import pytest
from heat.common import grouputils

from heat_plugins.engine import nesting
from heat_plugins.indexing import scope, update_reason
from heat_plugins.indexing.update_reason import UpdateReason
from tests.support import engine
from tests.unit_heat.indexing.test_index_functions import NAME, group, hot
from tests.unit_heat.indexing.test_nested_groups import alone, chain, only_member

UNASKED = [each for each in UpdateReason if each is not UpdateReason.REQUEST]
unasked = pytest.mark.parametrize('reason', UNASKED)
rolling = pytest.mark.parametrize('policy', [None, {'rolling_update': {}}])


def made(document, stock=False):
    loaded = engine.load(document, stock=stock)
    return loaded['group'].child_template().resource_definitions(None)


def update(document, current, reason):
    """Return the members' next properties, or 'rolls' if they change in batches."""
    loaded = engine.load(document)
    subject = loaded['group']
    subject.resource_id = 'nested'
    sent = mock.Mock()
    with (
        mock.patch.object(update_reason, 'of', return_value=reason),
        mock.patch.object(
            update_reason.stack_objects.Stack, 'get_by_id', return_value=None
        ),
        mock.patch.object(
            grouputils, 'get_member_definitions', return_value=list(current.items())
        ),
        mock.patch.multiple(
            subject,
            update_with_template=sent,
            _update_name_skiplist=mock.Mock(),
            _replace=mock.Mock(return_value=[mock.Mock()]),
        ),
        mock.patch(
            'heat.engine.resources.stack_resource.StackResource.check_update_complete'
        ),
    ):
        subject.handle_update(subject.t, None, {})
    if not sent.called:
        return 'rolls'
    return [each['properties'] for each in sent.call_args[0][0].t['resources'].values()]


def valued(*values):
    return [{'value': each} for each in values]


def document(count, policy=None, value=NAME, **more):
    subject = group(value, count)
    subject['properties']['resource_def']['properties'] |= more
    return hot(subject | ({'update_policy': policy} if policy else {}))


@unasked
@rolling
def test_old_members_keep_their_values_and_new_ones_get_real_ones(
    reason, policy, warnings
):
    current = made(document(1), stock=True)
    assert update(document(2, policy), current, reason) == valued('', 'bob')
    assert len(warnings) == (reason is not UpdateReason.SIGNAL)


@unasked
def test_so_do_those_of_a_group_in_a_chain(reason, warnings):
    current = made(document(1), stock=True)
    handed_down = alone(only_member(chain(group(NAME))))
    assert update(handed_down, current, reason) == valued('', 'bob')


@unasked
def test_a_group_within_the_group_keeps_its_definition(reason, warnings):
    inner = group({'get_param': ['names', '%j%']}, index_var='%j%')
    outer = hot({'type': engine.GROUP, 'properties': {'resource_def': inner}})
    (after,) = update(outer, made(outer, stock=True), reason)
    assert after['resource_def']['properties'] == {'value': ''}


def test_a_request_gives_real_values():
    current = made(document(2), stock=True)
    assert update(document(2), current, UpdateReason.REQUEST) == valued('ann', 'bob')
    policy = {'rolling_update': {}}
    assert update(document(2, policy), current, UpdateReason.REQUEST) == 'rolls'


@rolling
def test_a_signal_changes_no_member_whoever_made_it(policy):
    current = made(document(2, value={'get_param': ['matrix', 0, '%index%']}))
    assert update(document(2, policy), current, UpdateReason.SIGNAL) == valued('a', 'b')


@pytest.mark.parametrize('reason', [UpdateReason.RESTORE, UpdateReason.ROLLBACK])
def test_going_back_changes_what_stock_heat_would_and_real_values(reason, warnings):
    current = made(document(1, size='new'), stock=True)
    assert update(document(1, size='old'), current, reason) == [
        {'value': '', 'size': 'old'}
    ]
    current = made(document(2, value={'get_param': ['matrix', 0, '%index%']}))
    assert update(document(2), current, reason) == valued('ann', 'bob')


@unasked
def test_a_short_list_fails_only_a_request(reason, warnings):
    assert update(document(4), {}, reason) == valued('ann', 'bob', '', '')
    (warning,) = warnings
    assert 'For index 2: The parameter "names" has no entry "2"' in warning
    with pytest.raises(scope.IndexFailure):
        update(document(4), {}, UpdateReason.REQUEST)


def test_so_does_one_that_was_handed_down(warnings):
    (member,) = engine.expand(engine.load(hot(chain(group(NAME, 3))))).values()
    assert update(alone(member), {}, UpdateReason.SIGNAL) == valued('ann', 'bob', '')
    assert '"names" has no entry "2"' in warnings[0]
    with pytest.raises(scope.IndexFailure, match='"names" has no entry "2"'):
        update(alone(member), {}, UpdateReason.REQUEST)


def test_where_a_function_fails_only_with_an_index_stock_heats_value_serves(warnings):
    fails = {'str_split': [',', 'x', '%index%']}
    value = {'if': [{'equals': ['%index%', '1']}, fails, 'stock']}
    after = update(document(2, value=value), {}, UpdateReason.SIGNAL)
    assert after == valued('stock', 'stock')
    assert 'For index 1' in warnings[0]


@pytest.mark.parametrize(
    ('state', 'expected'),
    [
        (('RESTORE', 'IN_PROGRESS'), UpdateReason.RESTORE),
        (('ROLLBACK', 'IN_PROGRESS'), UpdateReason.ROLLBACK),
        (('ROLLBACK', 'COMPLETE'), UpdateReason.REQUEST),
        (('UPDATE', 'IN_PROGRESS'), UpdateReason.REQUEST),
    ],
)
def test_a_nested_stack_shares_the_occasion_of_its_root(state, expected):
    root, nested = engine.load(document(1)), engine.load(document(1))
    root.action, root.status = state
    nested.object_path_in_stack = lambda: [(None, root), (None, nested)]
    with mock.patch.object(nesting, 'is_scaling', return_value=False):
        assert update_reason.of(nested) is expected
