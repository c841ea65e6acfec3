import types
from unittest import mock

import pytest
from heat.objects import resource as resource_objects

from heat_plugins.tagging import old_failures

OVER_TAGS = 'TagFailure: resources.web: These tags were changed outside Heat'
PASSED_UP = f'resources.group: Resource CHECK failed: web: {OVER_TAGS}'
BROKEN = 'ResourceInError: resources.db: Went to status ERROR'


def reset(*rows):
    """Each row is its stack, its physical id and its reason. Return the reset ids."""
    failed = {
        number: types.SimpleNamespace(
            id=number, stack_id=stack, physical_resource_id=own, status_reason=reason
        )
        for number, (stack, own, reason) in enumerate(rows)
    }
    with mock.patch.multiple(
        resource_objects.Resource,
        get_all_by_root_stack=mock.Mock(return_value=failed),
        update_by_id=mock.DEFAULT,
    ) as table:
        old_failures.reset(mock.Mock())
    calls = table['update_by_id'].call_args_list
    assert all(call.args[2]['status'] == 'COMPLETE' for call in calls)
    return [call.args[1] for call in calls]


@pytest.mark.parametrize(
    ('reason', 'expected'),
    [(OVER_TAGS, [0]), ('ValueError: TagFailure', []), (BROKEN, []), (None, [])],
)
def test_a_failure_is_about_tags_by_its_stored_reason(reason, expected):
    assert reset(('root', 'server', reason)) == expected


def test_a_parent_is_reset_only_if_no_real_failure_remains_below():
    rows = [('root', 'nested', PASSED_UP), ('nested', 'web', OVER_TAGS)]
    assert reset(*rows) == [0, 1]
    assert reset(*rows, ('nested', 'db', BROKEN)) == [1]


def test_a_resource_that_names_its_own_stack_ends_the_search():
    assert reset(('root', 'root', OVER_TAGS)) == [0]
