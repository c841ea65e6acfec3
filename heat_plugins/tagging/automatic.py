"""The ``aws:`` tags, which say what stack and group a resource is in."""

from heat.common import context as heat_context
from heat.engine import resource
from heat.objects import stack as stack_objects

from heat_plugins.engine import nesting, stacks
from nova_tags.model import rules

STACK_NAME = 'aws:cloudformation:stack-name'
STACK_ID = 'aws:cloudformation:stack-id'
LOGICAL_ID = 'aws:cloudformation:logical-id'
GROUP_NAME = 'aws:autoscaling:groupName'
KEYS = (STACK_NAME, STACK_ID, LOGICAL_ID, GROUP_NAME)


def tags(subject: resource.Resource, region: str) -> dict[str, str]:
    found: dict[str, str] = {}
    named_stack, logical_id = subject.stack, subject.name
    for child, parent in nesting.outwards(subject.stack):
        holder = nesting.holder_class(parent, child)
        if stacks.is_a(holder, *nesting.GROUPS) and named_stack is child:
            named_stack, logical_id = parent, child.parent_resource_name
        if stacks.is_a(holder, nesting.SCALING_GROUP):
            found.setdefault(GROUP_NAME, child.name)
    start = f'arn:aws:cloudformation:{region}:{named_stack.tenant_id}:stack/'
    end = f'/{named_stack.id}'
    # Heat allows longer stack names than fit. Billing needs the end, not the name.
    room = rules.MAX_VALUE_LENGTH - len(start + end)
    found[STACK_ID] = start + named_stack.name[:room] + end
    found[STACK_NAME] = named_stack.name
    found[LOGICAL_ID] = logical_id
    return {key: rules.UNSTORABLE.sub('\ufffd', value) for key, value in found.items()}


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
