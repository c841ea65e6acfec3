"""Failures that leave the resource itself sound, and so must not replace it."""

from typing import Any

from heat.common import exception
from heat.objects import resource as resource_objects

from heat_plugins.engine import nesting


class TagFailure(exception.HeatException):
    msg_fmt = '%(reason)s'


def is_about_tags(resource_or_row: Any) -> bool:
    # Heat starts the reason for a failure with the name of its exception's class.
    reason = resource_or_row.status_reason or ''
    return resource_or_row.status == 'FAILED' and reason.startswith(TagFailure.__name__)


def forgive(
    context: Any, holder_id: str, stack_id: str | None
) -> tuple[list[str], bool]:
    """Mark as complete all in a nested stack, at any depth, that failed only over tags.

    Heat leaves a failed member out of a group's size and its load balancer, and cuts
    it first. Return the names of the forgiven, and whether any failure remains.
    """
    forgiven, remains = [], False
    # Adoption data can name any stack.
    is_its_own = nesting.is_owned_by(context, stack_id, holder_id)
    for row in nesting.rows(context, stack_id) if is_its_own else ():
        if row.status != 'FAILED':
            continue
        below, fails_below = forgive(context, row.stack_id, row.physical_resource_id)
        if not fails_below and (is_about_tags(row) or (below and was_passed_up(row))):
            reason = f'Sound but for its tags. {row.status_reason}'
            resource_objects.Resource.update_by_id(
                context, row.id, {'status': 'COMPLETE', 'status_reason': reason}
            )
            forgiven.append(row.name)
        else:
            remains = True
    return forgiven, remains


def was_passed_up(holder: Any) -> bool:
    """Tell whether a nested stack's holder gives such a failure in it as its reason."""
    return TagFailure.__name__ in (holder.status_reason or '')
