"""A group's launch configuration and load balancers, in any stack."""

from collections.abc import Callable
from typing import Any

from heat.common import grouputils
from heat.engine import function, rsrc_defn
from heat.engine.resources import stack_resource
from heat.engine.resources.aws.autoscaling import launch_config
from heat.scaling import lbutils

from heat_plugins.engine import events, stacks
from heat_plugins.references import resolver
from heat_plugins.resources import load_balancer

# In the hidden template: a member as another stack's configuration last defined it.
_SECTION, _LAST_KNOWN = 'Mappings', 'NovaTagsLaunch'


class GroupReferences(stack_resource.StackResource):
    launch_reference = resolver.Reference(
        'LaunchConfigurationName',
        launch_config.LaunchConfiguration,
        'a launch configuration',
    )
    balancer_reference = resolver.Reference(
        'LoadBalancerNames',
        load_balancer.LoadBalancer,
        'a load balancer',
        resolver.CHANGE,
        has_logical_ref=True,
    )

    def validate(self) -> Any:
        if stacks.has_real_values(self.stack):
            self._balancers()
        if self._launch_is_unknown():
            # The stock checks need it; they run on the members when these are made.
            return self.validate_template()
        return super().validate()

    def _launch_is_unknown(self) -> bool:
        written = self.properties.data.get(self.launch_reference.property_name)
        name = self.properties[self.launch_reference.property_name]
        if written is None or (name and self.stack.resource_by_refid(name)):
            return False
        waits = any(function.dependencies(written))
        return waits or not stacks.has_real_values(self.stack)

    def validate_launchconfig(self) -> None:
        if not self._cross_stack_launch_config():
            super().validate_launchconfig()

    def _cross_stack_launch_config(self) -> dict[str, Any]:
        name = self.properties[self.launch_reference.property_name]
        if not name or self.stack.resource_by_refid(name):
            return {}
        return {name: self.launch_reference.resolve(self, name)}

    def _get_conf_properties(self) -> Any:
        with resolver.as_if_in_own_stack(self, self._cross_stack_launch_config()):
            return super()._get_conf_properties()

    def _get_resource_definition(self) -> Any:
        self._latest_definition = self._member_definition(
            super()._get_resource_definition
        )
        return self._latest_definition

    def _member_definition(self, stock: Callable[[], Any]) -> Any:
        try:
            cross_stack = self._cross_stack_launch_config()
        except resolver.BadReference as error:
            # An update that a user asked for can be refused, and put right.
            if self.status == self.IN_PROGRESS or not (known := self._last_known()):
                raise
            events.warn(self, f'going on with the last known configuration. {error}')
            return known
        definition = stock()
        if not cross_stack:
            return definition
        (launch,) = cross_stack.values()
        # Its functions cannot be resolved from here, but their results are stored.
        return definition.freeze(metadata=launch.metadata_get())

    def _create_template(self, *args: Any, **kwargs: Any) -> Any:
        template = super()._create_template(*args, **kwargs)
        name = self.properties[self.launch_reference.property_name]
        if name and not self.stack.resource_by_refid(name):
            known = self._latest_definition.render_hot()
            template.t.setdefault(_SECTION, {})[_LAST_KNOWN] = {'Member': known}
        return template

    def _last_known(self) -> Any:
        template = grouputils.GroupInspector.from_parent_resource(self).template()
        if kept := template and template.t.get(_SECTION, {}).get(_LAST_KNOWN):
            member = kept['Member']
            return rsrc_defn.ResourceDefinition(
                None, member['type'], member.get('properties'), member.get('metadata')
            )
        members = grouputils.get_member_definitions(self)
        if not members:
            return None
        _, newest = members[-1]
        return newest

    def handle_check(self) -> Any:
        try:
            self._cross_stack_launch_config()
        except resolver.BadReference as error:
            # No failure, which would stop the group from scaling.
            events.warn(self, f'new members get the last known configuration. {error}')
        return super().handle_check()

    def _cross_stack_balancer_names(self) -> list[str]:
        given = self.properties[self.balancer_reference.property_name] or []
        return [str(name) for name in given if name and name not in self.stack]

    def _balancers(self) -> dict[str, Any]:
        return {
            name: self.balancer_reference.resolve(self, name)
            for name in self._cross_stack_balancer_names()
        }

    def _for_update(self, balancer: Any) -> Any:
        if balancer.stack.id != self.stack.id:
            balancer = resolver.with_stored_credentials(balancer)
        balancer.updated_by = self.uuid
        return balancer

    def _lb_reload(self, *args: Any, **kwargs: Any) -> None:
        balancers = {
            reference: self._for_update(balancer)
            for reference, balancer in self._balancers().items()
        }
        with resolver.as_if_in_own_stack(self, balancers):
            super()._lb_reload(*args, **kwargs)

    def handle_delete(self) -> Any:
        for reference in self._cross_stack_balancer_names():
            if balancer := self.balancer_reference.find(self, reference):
                problem = f'the members are still listed in {reference}'
                with events.warn_on_error(self, problem):
                    lbutils.reconfigure_loadbalancers([self._for_update(balancer)], [])
        return super().handle_delete()
