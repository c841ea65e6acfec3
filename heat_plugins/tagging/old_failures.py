"""Resets the resources that an earlier release left FAILED only over their tags.

Heat takes a FAILED resource for a broken one. It replaces the resource, leaves it out
of its group's size, refuses to suspend it, and deletes it without its snapshot.
"""

import collections
from typing import Any

from heat.objects import resource as resource_objects

from heat_plugins.engine import events

# Those releases stored this in the status reason, which Heat passes up to the parents.
_MARK = 'TagFailure: '
_REASON = 'The resource had failed only over its tags, which an update repairs.'


def reset(stack: Any) -> list[int]:
    """Mark them COMPLETE in all of a root stack's tree, and return their row ids."""
    with events.log_on_error('Earlier tag failures could not be reset'):
        failed = resource_objects.Resource.get_all_by_root_stack(
            stack.context, stack.root_stack_id(), {'status': 'FAILED'}
        )
        by_stack = collections.defaultdict(list)
        for row in failed.values():
            by_stack[row.stack_id].append(row)
        row_ids = [
            row.id for row in failed.values() if _failed_only_over_tags(row, by_stack)
        ]
        for row_id in row_ids:
            resource_objects.Resource.update_by_id(
                stack.context, row_id, {'status': 'COMPLETE', 'status_reason': _REASON}
            )
        return row_ids
    return []


def reset_loaded(stack: Any) -> None:
    """Do the same for a stack whose resources are already in memory."""
    if row_ids := reset(stack):
        for heat_resource in stack.values():
            if heat_resource.id in row_ids:
                heat_resource.status, heat_resource.status_reason = (
                    heat_resource.COMPLETE,
                    _REASON,
                )


def _failed_only_over_tags(row: Any, failed_by_stack: dict[str, list[Any]]) -> bool:
    if _MARK not in (row.status_reason or ''):
        return False
    nested = failed_by_stack.get(row.physical_resource_id, [])
    # Adoption data can make a resource name its own stack.
    others = {key: rows for key, rows in failed_by_stack.items() if key != row.stack_id}
    return all(_failed_only_over_tags(member, others) for member in nested)
