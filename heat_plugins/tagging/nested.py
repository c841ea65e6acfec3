"""Tagging's part in the life of a resource that holds a stack of others."""

from typing import Any

from heat.engine import resource
from heat.engine import stack as heat_stack
from heat.engine.resources import stack_resource

from heat_plugins.engine import events, stacks
from heat_plugins.tagging import failures, mixin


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


class KeepsMembers(ReleasesMembers):
    """A group goes on counting the members that have failed only over their tags."""

    def handle_update(self, *args: Any) -> Any:
        self.forgive_members()
        return super().handle_update(*args)

    def forgive_members(self) -> bool:
        """Tell whether that leaves none failed."""
        forgiven, remains = failures.forgive(
            self.context, self.stack.id, self.resource_id
        )
        if forgiven:
            events.warn(
                self,
                f'going on with members that failed only over their tags, which an '
                f'update repairs: {", ".join(forgiven)}',
            )
        return not remains


class ScalesDespiteTags(KeepsMembers):
    def adjust(self, *args: Any, **kwargs: Any) -> Any:
        self.recover()
        return super().adjust(*args, **kwargs)

    def recover(self) -> None:
        is_sound = self.status != self.IN_PROGRESS and self.forgive_members()
        if is_sound and self.status == self.FAILED and failures.was_passed_up(self):
            # Stored: Heat replaces a group that failed a check, once its stack has not.
            self.state_set(self.action, self.COMPLETE, 'Sound but for its tags.')


class RecoversItsGroup(resource.Resource):
    """A scaling policy, which in stock Heat does not even find a group that failed."""

    def handle_signal(self, details: Any = None) -> Any:
        wanted = self.properties[self.AUTO_SCALING_GROUP_NAME]
        for each in self.stack.values():
            is_failed = isinstance(each, ScalesDespiteTags) and each.status == 'FAILED'
            if is_failed and wanted in (each.resource_id, each.name):
                each.recover()
        return super().handle_signal(details)
