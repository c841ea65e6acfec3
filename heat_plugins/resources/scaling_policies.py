"""The two ScalingPolicy types, for a group in any stack."""

from typing import Any

from heat.engine import resource
from heat.engine.resources.aws.autoscaling import autoscaling_group
from heat.engine.resources.aws.autoscaling import scaling_policy as aws
from heat.engine.resources.openstack.heat import scaling_policy as native

from heat_plugins.engine import events
from heat_plugins.references import resolver


class _ScalesAnyGroup(resource.Resource):
    def _group_elsewhere(self) -> dict[str, Any]:
        name = self.AUTO_SCALING_GROUP_NAME
        value = self.properties[name]
        if value in self.stack or self.stack.resource_by_refid(value):
            return {}
        reference = resolver.Reference(
            name, autoscaling_group.AutoScalingGroup, 'a scaling group', resolver.CHANGE
        )
        group = reference.resolve(self, value)
        return {} if group.stack is self.stack else {value: group}

    def handle_create(self) -> Any:
        self._group_elsewhere()
        return super().handle_create()

    def handle_signal(self, details: Any = None) -> Any:
        try:
            groups = self._group_elsewhere()
        except resolver.BadReference as error:
            # A signal is answered before it is handled, so nobody else would hear.
            events.warn(self, f'the signal was ignored: {error}')
            raise
        for group in groups.values():
            if group.stack.status == group.stack.IN_PROGRESS:
                events.warn(
                    self,
                    f'the signal was ignored: the stack "{group.stack.name}" is in '
                    f'{group.stack.action}_IN_PROGRESS',
                )
                raise resource.NoActionRequired
        with resolver.in_reach(self, groups):
            return super().handle_signal(details)


class ScalingPolicy(_ScalesAnyGroup, native.AutoScalingPolicy):
    """Scales a group, in this stack or another, when it is signalled."""


class AWSScalingPolicy(_ScalesAnyGroup, aws.AWSScalingPolicy):
    """Scales a group, in this stack or another, when it is signalled."""
