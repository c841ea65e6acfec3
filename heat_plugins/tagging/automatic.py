"""The ``aws:`` tags, which say what stack and group a resource is in.

They come from the ownership that Heat has stored and from the classes of the owners.
A template or an environment can choose any type's name, but neither of those.
"""

import itertools
from typing import Any

from heat.common import context as heat_context
from heat.engine import resource, template
from heat.engine import stack as heat_stack
from heat.engine.resources.openstack.heat import (
    instance_group,
    resource_chain,
    resource_group,
)
from heat.objects import resource as resource_objects
from heat.objects import stack as stack_objects

from heat_plugins.engine import stacks
from nova_tags.model import rules

STACK_NAME = 'aws:cloudformation:stack-name'
STACK_ID = 'aws:cloudformation:stack-id'
LOGICAL_ID = 'aws:cloudformation:logical-id'
GROUP_NAME = 'aws:autoscaling:groupName'
KEYS = (STACK_NAME, STACK_ID, LOGICAL_ID, GROUP_NAME)

# The AWS and the native scaling group both derive from InstanceGroup.
_SCALING_GROUPS = instance_group.InstanceGroup
_GROUPS = (_SCALING_GROUPS, resource_group.ResourceGroup, resource_chain.ResourceChain)


def tags(subject: resource.Resource, region: str) -> dict[str, str]:
    found: dict[str, str] = {}
    named_stack, logical_id = subject.stack, subject.name
    outwards = [stack for _, stack in reversed(subject.stack.object_path_in_stack())]
    for child, parent in itertools.pairwise(outwards):
        holder = _holder_class(parent, child)
        if stacks.is_a(holder, *_GROUPS) and named_stack is child:
            named_stack, logical_id = parent, child.parent_resource_name
        if stacks.is_a(holder, _SCALING_GROUPS):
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


def _holder_class(parent: heat_stack.Stack, child: heat_stack.Stack) -> Any:
    """Return the class of the resource that made a nested stack."""
    definition = parent.defn
    rows = resource_objects.Resource.get_all_by_physical_resource_id(
        parent.context, child.id
    )
    for row in rows:
        # The parent's latest template may give the name to a resource of another type.
        if (row.stack_id, row.name) == (parent.id, child.parent_resource_name) and (
            row.current_template_id not in (None, parent.t.id)
        ):
            its_own = template.Template.load(parent.context, row.current_template_id)
            definition = parent.defn.clone_with_new_template(
                its_own, parent.identifier()
            )
    name = child.parent_resource_name
    if name not in definition.enabled_rsrc_names():
        return resource.Resource
    return definition.env.registry.get_class_to_instantiate(
        definition.resource_definition(name).resource_type, resource_name=name
    )
