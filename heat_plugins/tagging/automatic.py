"""The ``aws:`` tags, which say what stack and group a resource is in."""

from typing import Any

from heat.common import context as heat_context
from heat.engine import resource
from heat.objects import stack as stack_objects

from heat_plugins.engine import nesting, stacks
from nova_tags.model import protocol, rules

KEYS = (
    protocol.STACK_NAME,
    protocol.STACK_ID,
    protocol.LOGICAL_ID,
    protocol.GROUP_NAME,
    protocol.ROOT_STACK_NAME,
    protocol.ROOT_STACK_ID,
)


def tags(heat_resource: resource.Resource, region: str) -> dict[str, str]:
    found: dict[str, str] = {}
    named_stack, logical_id = heat_resource.stack, heat_resource.name
    root = heat_resource.stack
    for link in nesting.links(heat_resource.stack):
        parent_class = link.resource_class()
        # A group's members are named after the group, not after its hidden stack.
        if stacks.is_a(parent_class, *nesting.GROUPS) and named_stack is link.child:
            named_stack, logical_id = link.parent, link.name
        if stacks.is_a(parent_class, nesting.SCALING_GROUP):
            found.setdefault(protocol.GROUP_NAME, link.child.name)
        root = link.parent
    found |= {
        protocol.STACK_ID: _arn(named_stack, region),
        protocol.STACK_NAME: named_stack.name,
        protocol.LOGICAL_ID: logical_id,
        protocol.ROOT_STACK_ID: _arn(root, region),
        protocol.ROOT_STACK_NAME: root.name,
    }
    return {key: rules.UNSTORABLE.sub('\ufffd', value) for key, value in found.items()}


def _arn(stack: Any, region: str) -> str:
    start = f'arn:aws:cloudformation:{region}:{stack.tenant_id}:stack/'
    end = f'/{stack.id}'
    # Heat allows longer stack names than fit. Billing needs the end, not the name.
    room = rules.MAX_VALUE_LENGTH - len(start + end)
    return start + stack.name[:room] + end


def stack_uuid(arn: str) -> str:
    return arn.rpartition('/')[2]


def is_live(stack_id: str | None) -> bool:
    """Tell whether a stack exists, and so does each stack that it is nested in."""
    context = heat_context.get_admin_context()
    while stack_id:
        row = stack_objects.Stack.get_by_id(context, stack_id, eager_load=False)
        if row is None:
            return False
        stack_id = row.owner_id
    return True
