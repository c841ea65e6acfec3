"""Judges a template by the tag policies, before its stack is made or changed.

What cannot be told yet is judged as each resource is made or written to.
"""

from typing import Any

from heat.engine import stack as heat_stack
from heat.engine.resources.openstack.heat import resource_group
from heat.objects import resource as resource_objects
from oslo_utils import uuidutils

from heat_plugins.engine import nesting, stacks
from heat_plugins.tagging import policies, unknowns
from heat_plugins.tagging.declared import Tags
from nova_tags.model import compliance
from nova_tags.model.policies import folded


def is_wanted(subject: Any) -> bool:
    """Heat validates a nested stack again as it makes it, when it is too late."""
    root = nesting.root(subject.stack)
    return (
        root.id is None
        and not root.adopt_stack_data
        and bool(policies.enforced(subject.context))
    )


def check(subject: Any, tags: Tags) -> None:
    """Judge a new resource in full, and one that exists on the keys that change."""
    if not (is_wanted(subject) and (found := policies.broken_by_new(subject, tags))):
        return
    if (unknown := unknowns.tag_keys(subject)) is None:
        return
    if row := stored_row(subject):
        book = policies.rulebook(subject, subject.ec2_type)
        before = _stored_tags(subject, row)
        found = [] if before is None else book.caused(before, tags)
    if not nesting.root(subject.stack).strict_validate:
        # A template alone: the stack's tags may supply them.
        found = [each for each in found if each.problem != compliance.MISSING]
    unknown = set(map(folded, unknown))
    policies.refuse(subject, [v for v in found if folded(v.found) not in unknown])


def stored_row(subject: Any) -> Any:
    """Return the row that a resource under validation stands for, if it is not new."""
    root = nesting.root(subject.stack)
    # An update is validated on a copy of the stack that has no id but this.
    stack_id = root.parameters[root.parameters.PARAM_STACK_ID].rpartition('/')[2]
    row = holder = None
    for stack, name in nesting.way_to(subject):
        if not uuidutils.is_uuid_like(stack_id):
            return None
        if holder is None or (size := _group_size(holder, stack)) is None:
            row = resource_objects.Resource.get_by_name_and_stack(
                subject.context, name, stack_id
            )
        else:
            # One member is validated for all, so it is new if any is.
            members = nesting.rows(subject.context, stack_id)
            named = [each for each in members if each.name == name] or members
            row = named[-1] if len(members) >= max(size, 1) else None
        if not (stack_id := row and row.physical_resource_id):
            return None
        holder = stack[name]
    return row


def _group_size(holder: Any, members: Any) -> int | None:
    if stacks.is_a(holder, resource_group.ResourceGroup):
        return holder.get_size() or 0
    return len(members) if stacks.is_a(holder, nesting.SCALING_GROUP) else None


class _LoadedStacks(dict[str, Any]):
    """By id, for the length of a request."""


def _stored_tags(subject: Any, row: Any) -> Tags | None:
    """Return what was asked for so far, which need not be what Heat could write."""
    loaded = subject.context.cache(_LoadedStacks)
    if row.stack_id not in loaded:
        loaded[row.stack_id] = heat_stack.Stack.load(subject.context, row.stack_id)
    earlier = loaded[row.stack_id].get(row.name)
    if type(earlier) is not type(subject):
        return None
    with earlier.frozen_properties():
        return earlier.due_tags(earlier.properties).tags
