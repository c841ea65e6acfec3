"""How stacks sit in one another, from what Heat has stored and the owners' classes.

A template or an environment can choose any type's name, but neither of those.
"""

import itertools
from collections.abc import Iterator
from typing import Any

from heat.engine import resource, template
from heat.engine.resources.openstack.heat import (
    instance_group,
    resource_chain,
    resource_group,
)
from heat.objects import resource as resource_objects
from heat.objects import stack as stack_objects

from heat_plugins.engine import stacks

# The AWS and the native scaling group both derive from InstanceGroup.
SCALING_GROUP = instance_group.InstanceGroup
GROUPS = (SCALING_GROUP, resource_group.ResourceGroup, resource_chain.ResourceChain)


def outwards(stack: Any) -> Iterator[tuple[Any, Any]]:
    """Yield a nested stack with its parent, then that with its own, and so on."""
    path = [each for _, each in stack.object_path_in_stack()]
    return itertools.pairwise(reversed(path))


def root(stack: Any) -> Any:
    return stack.object_path_in_stack()[0][1]


def way_to(subject: Any) -> Iterator[tuple[Any, str]]:
    """Yield each stack from the root down, with the name in it that leads on."""
    path = [each for _, each in subject.stack.object_path_in_stack()]
    names = [each.parent_resource_name for each in path[1:]]
    return zip(path, [*names, subject.name], strict=True)


def rows(context: Any, stack_id: str | None) -> list[Any]:
    """Return a stack's stored resources, the oldest first."""
    if stack_id is None:
        return []
    found = resource_objects.Resource.get_all_active_by_stack(context, stack_id)
    return sorted(found.values(), key=lambda row: row.id)


def is_owned_by(context: Any, stack_id: str | None, owner_id: str) -> bool:
    row = stack_id and stack_objects.Stack.get_by_id(
        context, stack_id, eager_load=False
    )
    return bool(row and row.owner_id == owner_id)


def is_scaling(stack: Any) -> bool:
    """Tell whether a signal to a group around the stack is what changes it.

    Otherwise a user has asked. Then the group itself is in progress too.
    """
    for child, parent in outwards(stack):
        holders = _holder_rows(parent, child) if child.id else _by_name(parent, child)
        if not any(row.status == 'IN_PROGRESS' for row in holders):
            return bool(holders) and stacks.is_a(
                holder_class(parent, child), SCALING_GROUP
            )
    return False


def holder_class(parent: Any, child: Any) -> Any:
    """Return the class of the resource that made a nested stack."""
    definition = parent.defn
    for row in _holder_rows(parent, child) if child.id else ():
        # The parent's latest template may give the name to a resource of another type.
        if row.current_template_id not in (None, parent.t.id):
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


def _holder_rows(parent: Any, child: Any) -> list[Any]:
    found = resource_objects.Resource.get_all_by_physical_resource_id(
        parent.context, child.id
    )
    place = parent.id, child.parent_resource_name
    held = [row for row in found if (row.stack_id, row.name) == place]
    # A new stack starts work before its holder has stored its id.
    return held or [r for r in _by_name(parent, child) if not r.physical_resource_id]


def _by_name(parent: Any, child: Any) -> list[Any]:
    name = child.parent_resource_name
    return [row for row in rows(parent.context, parent.id) if row.name == name]
