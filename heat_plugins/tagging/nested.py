"""Tagging's part in the life of a resource that holds a stack of others."""

from heat.engine import stack as heat_stack
from heat.engine.resources import stack_resource

from heat_plugins.engine import stacks
from heat_plugins.tagging import mixin


class ReleasesMembers(stack_resource.StackResource):
    """Heat never tells a group's members that the group is retained."""

    def delete(self) -> mixin.Task:
        if self.abandon_in_progress or self.t.deletion_policy() == self.t.RETAIN:
            _release(self)
        yield from super().delete()


def _release(holder: stack_resource.StackResource) -> None:
    members: heat_stack.Stack | None = holder.nested()
    # Adoption data can name any stack.
    if members is None or members.owner_id != holder.stack.id:
        return
    for member in members.values():
        if isinstance(member, mixin.Tagged):
            member.release_tags()
        elif stacks.is_a(member, stack_resource.StackResource):
            _release(member)
