"""What the features add to the two ScalingPolicy types."""

from typing import Any

from heat.engine import resource, stk_defn
from heat.engine.resources.aws.autoscaling import autoscaling_group

from heat_plugins import conf
from heat_plugins.engine import events, private
from heat_plugins.references import resolver
from heat_plugins.tagging import old_failures


class ResetOldFailures(resource.Resource):
    """Heat would not find a FAILED group, and would delete its FAILED members first."""

    def handle_signal(self, details: Any = None) -> Any:
        old_failures.reset_loaded(self.stack)
        return super().handle_signal(details)


class GroupReference(resource.Resource):
    """Scales a group, in this stack or another, when it is signalled."""

    @property
    def group_reference(self) -> resolver.Reference:
        return resolver.Reference(
            self.AUTO_SCALING_GROUP_NAME,
            autoscaling_group.AutoScalingGroup,
            'a scaling group',
            resolver.CHANGE,
        )

    def handle_create(self) -> Any:
        self._cross_stack_group()
        return super().handle_create()

    def handle_signal(self, details: Any = None) -> Any:
        try:
            if group := self._cross_stack_group():
                group = resolver.with_stored_credentials(group)
        except Exception as error:
            # A signal is answered before it is handled, so nobody else would hear.
            events.warn(self, f'the signal was ignored: {error}')
            raise
        if group is None:
            return super().handle_signal(details)
        if group.stack.status == group.stack.IN_PROGRESS:
            events.warn(
                self,
                f'the signal was ignored: the stack "{group.stack.name}" is in '
                f'{group.stack.action}_IN_PROGRESS',
            )
            raise resource.NoActionRequired
        if conf.has_feature('tags'):
            old_failures.reset_loaded(group.stack)
        with resolver.as_if_in_own_stack(self, {self._group_name: group}):
            result = super().handle_signal(details)
        _refresh_metadata(group.stack)
        return result

    @property
    def _group_name(self) -> str:
        return self.properties[self.AUTO_SCALING_GROUP_NAME]

    def _cross_stack_group(self) -> Any:
        name = self._group_name
        if name in self.stack or self.stack.resource_by_refid(name):
            return None
        group = self.group_reference.resolve(self, name)
        return None if group.stack is self.stack else group


def _refresh_metadata(stack: Any) -> None:
    """Do for the group's stack what Heat does only for the stack that was signalled."""
    for heat_resource in private.in_dependency_order(stack):
        if heat_resource.action != heat_resource.INIT:
            heat_resource.metadata_update()
            stk_defn.update_resource_data(
                stack.defn, heat_resource.name, heat_resource.node_data()
            )
