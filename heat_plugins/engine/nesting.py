"""How stacks are nested, according to Heat's database and the resources' classes.

A template or an environment can choose any type name, but neither of those.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from heat.common import short_id
from heat.engine import resource, template
from heat.engine.resources.openstack.heat import (
    instance_group,
    remote_stack,
    resource_chain,
    resource_group,
)
from heat.objects import resource as resource_objects
from heat.objects import stack as stack_objects

from heat_plugins.engine import stacks
from heat_plugins.engine.remote_parent import RemoteParent

# The AWS and the native scaling group both derive from InstanceGroup.
SCALING_GROUP = instance_group.InstanceGroup
GROUPS = (SCALING_GROUP, resource_group.ResourceGroup, resource_chain.ResourceChain)


class Link(NamedTuple):
    """The resource ``name`` of the stack ``parent`` has created the stack ``child``."""

    child: Any
    parent: Any
    name: str

    def rows(self) -> list[Any]:
        """Return the stored rows of that resource."""
        context = self.parent.context
        if self.child.id:
            by_id = resource_objects.Resource.get_all_by_physical_resource_id(
                context, self.child.id
            )
            place = self.parent.id, self.name
            if found := [row for row in by_id if (row.stack_id, row.name) == place]:
                return found
        named = [row for row in rows(context, self.parent.id) if row.name == self.name]
        if not self.child.id:
            return named
        # A new stack starts work before the resource has stored the stack's id.
        return [row for row in named if not row.physical_resource_id]

    def is_in_progress(self) -> bool:
        return any(row.status == 'IN_PROGRESS' for row in self.rows())

    def resource_class(self) -> Any:
        parent, definition = self.parent, self.parent.defn
        for row in self.rows() if self.child.id else ():
            # The latest template may give the name to a resource of another type.
            if row.current_template_id not in (None, parent.t.id):
                older = template.Template.load(parent.context, row.current_template_id)
                definition = parent.defn.clone_with_new_template(
                    older, parent.identifier()
                )
        if self.name not in definition.enabled_rsrc_names():
            return resource.Resource
        return definition.env.registry.get_class_to_instantiate(
            definition.resource_definition(self.name).resource_type,
            resource_name=self.name,
        )


def path(stack: Any) -> list[Any]:
    """Return the stacks from Heat's root stack down to this one."""
    return [member for _, member in stack.object_path_in_stack()]


def named_path(heat_resource: Any) -> Iterator[tuple[Any, str]]:
    """Yield each stack of the resource's path, with the resource name that leads on."""
    stack_path = path(heat_resource.stack)
    names = [nested.parent_resource_name for nested in stack_path[1:]]
    return zip(stack_path, [*names, heat_resource.name], strict=True)


def links(stack: Any) -> Iterator[Link]:
    """Yield the link to a stack's parent, then to that one's parent, and so on.

    Unlike ``path``, this also passes through OS::Heat::Stack resources.
    """
    visited = set()
    while stack.id not in visited:
        visited.add(stack.id)
        stack_path = path(stack)
        for child, parent in itertools.pairwise(reversed(stack_path)):
            yield Link(child, parent, child.parent_resource_name)
        if (link := _remote_link(stack_path[0])) is None:
            return
        yield link
        stack = link.parent


def top(stack: Any) -> Any:
    """Return the stack that a user created."""
    ancestors = [link.parent for link in links(stack)]
    return ancestors[-1] if ancestors else stack


def _remote_link(child: Any) -> Link | None:
    """Accept the parent that the environment names only if the database agrees."""
    if (claim := RemoteParent.of(child)) is None:
        return None
    row = stack_objects.Stack.get_by_id(child.context, claim.stack_id, eager_load=False)
    if row is None or row.tenant != child.tenant_id:
        return None
    link = Link(child, stacks.load(child.context, row.id), claim.resource_name)
    has_created_it = any(_is_creator(found, child) for found in link.rows())
    if has_created_it and stacks.is_a(link.resource_class(), remote_stack.RemoteStack):
        return link
    return None


def _is_creator(row: Any, child: Any) -> bool:
    if row.physical_resource_id:
        return row.physical_resource_id == stacks.stored_id(child)
    has_its_name = child.name.endswith(short_id.get_id(row.uuid))
    return has_its_name and row.status == 'IN_PROGRESS'


def rows(context: Any, stack_id: str | None) -> list[Any]:
    """Return a stack's stored resources, the oldest first."""
    if stack_id is None:
        return []
    found = resource_objects.Resource.get_all_active_by_stack(context, stack_id)
    return sorted(found.values(), key=lambda row: row.id)


def can_refuse(stack: Any) -> bool:
    """Tell whether a validation error now would refuse a request and change nothing.

    Heat validates a nested stack again as it creates or updates it. An error then
    would fail the resource that holds the stack.
    """
    root = path(stack)[0]
    if root.id is not None:
        return False
    if not root.strict_validate:
        # An OS::Heat::Stack that exists has its template validated, with no stack.
        return RemoteParent.of(root) is None
    link = _remote_link(root)
    return link is None or not link.is_in_progress()


def is_scaling(stack: Any) -> bool:
    """Tell whether a signal to a group around the stack is what changes it.

    If a user has asked for the change, the group's resource is in progress too.
    """
    for link in links(stack):
        found = link.rows()
        if not any(row.status == 'IN_PROGRESS' for row in found):
            return bool(found) and stacks.is_a(link.resource_class(), SCALING_GROUP)
    return False
