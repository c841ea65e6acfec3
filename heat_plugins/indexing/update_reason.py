"""Why a group is being changed, which decides what may happen to its members."""

import enum
from collections.abc import Mapping
from typing import Any

from heat.common import grouputils
from heat.engine import rsrc_defn, template
from heat.objects import stack as stack_objects

from heat_plugins.engine import nesting


class UpdateReason(enum.Enum):
    # The only one on which members get real values in place of stock Heat's, and on
    # which a missing entry is an error.
    REQUEST = enum.auto()
    SIGNAL = enum.auto()
    RESTORE = enum.auto()
    ROLLBACK = enum.auto()


def of(stack: Any) -> UpdateReason:
    if nesting.is_scaling(stack):
        return UpdateReason.SIGNAL
    # To the stacks nested in it, either is a plain update.
    for _, each in stack.object_path_in_stack():
        if each.state == (each.RESTORE, each.IN_PROGRESS):
            return UpdateReason.RESTORE
        if each.state == (each.ROLLBACK, each.IN_PROGRESS):
            return UpdateReason.ROLLBACK
    return UpdateReason.REQUEST


def earlier_definitions(group: Any, reason: UpdateReason) -> dict[str, Any]:
    """Return the members' definitions that have a say in their next ones."""
    if reason is UpdateReason.REQUEST or group.resource_id is None:
        return {}
    found = dict(grouputils.get_member_definitions(group, include_failed=True))
    if reason is UpdateReason.ROLLBACK:
        # Heat keeps this template until an update of the members has succeeded.
        row = stack_objects.Stack.get_by_id(group.context, group.resource_id)
        if row and row.prev_raw_template_id:
            before = template.Template.load(group.context, row.prev_raw_template_id)
            found |= before.resource_definitions(None)
    return found


def keeping_stock_values(earlier: Any, on_stock: Any, real: Any) -> Any:
    """Return a member's real definition, but for what stock Heat would not change."""
    if earlier == on_stock:
        return earlier
    parts = earlier.render_hot(), on_stock.render_hot(), real.render_hot()
    kept = _kept(*parts)
    if properties := _kept(*(each.get('properties', {}) for each in parts)):
        kept['properties'] = properties
    return rsrc_defn.ResourceDefinition(
        real.name, kept['type'], kept.get('properties'), kept.get('metadata')
    )


def _kept(
    earlier: Mapping[str, Any], on_stock: Mapping[str, Any], real: Mapping[str, Any]
) -> dict[str, Any]:
    same = {k: v for k, v in earlier.items() if k in on_stock and on_stock[k] == v}
    return {**real, **same}
