"""Why a group is being changed, which decides what may happen to its members."""

import enum
from collections.abc import Mapping
from typing import Any

from heat.common import grouputils
from heat.engine import rsrc_defn, template
from heat.objects import stack as stack_objects

from heat_plugins.engine import nesting


class UpdateReason(enum.Enum):
    # Only a user's request gives members real values in place of stock Heat's, and
    # makes a missing entry an error.
    REQUEST = enum.auto()
    SIGNAL = enum.auto()
    RESTORE = enum.auto()
    ROLLBACK = enum.auto()


def of(stack: Any) -> UpdateReason:
    if nesting.is_scaling(stack):
        return UpdateReason.SIGNAL
    # To the stacks nested in it, either is a plain update.
    for _, ancestor in stack.object_path_in_stack():
        if ancestor.state == (ancestor.RESTORE, ancestor.IN_PROGRESS):
            return UpdateReason.RESTORE
        if ancestor.state == (ancestor.ROLLBACK, ancestor.IN_PROGRESS):
            return UpdateReason.ROLLBACK
    return UpdateReason.REQUEST


def earlier_definitions(group: Any, reason: UpdateReason) -> dict[str, Any]:
    """Return the members' definitions that their next ones depend on."""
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
    if properties := _kept(*(rendered.get('properties', {}) for rendered in parts)):
        kept['properties'] = properties
    return rsrc_defn.ResourceDefinition(
        real.name, kept['type'], kept.get('properties'), kept.get('metadata')
    )


def _kept(
    earlier: Mapping[str, Any], on_stock: Mapping[str, Any], real: Mapping[str, Any]
) -> dict[str, Any]:
    same = {
        key: value
        for key, value in earlier.items()
        if key in on_stock and on_stock[key] == value
    }
    return {**real, **same}
