"""Aodh's alarms, whose actions are URLs or, less visibly, names in the same stack."""

import functools
from collections.abc import Iterator
from typing import Any

from heat.engine import resource
from heat.engine.resources import alarm_base
from heat.engine.resources.openstack.aodh import alarm, composite_alarm
from heat.engine.resources.openstack.aodh.gnocchi import alarm as gnocchi

from heat_plugins.engine import events, stacks
from heat_plugins.references import resolver

_ACTION_LISTS = (
    alarm_base.ALARM_ACTIONS,
    alarm_base.OK_ACTIONS,
    alarm_base.INSUFFICIENT_DATA_ACTIONS,
)
_URL_ATTRIBUTES = ('AlarmUrl', 'alarm_url')


class _ExplicitActions(resource.Resource):
    def _bare_names(self, props: Any) -> Iterator[tuple[str, str]]:
        for list_name in _ACTION_LISTS:
            for action in props.get(list_name) or []:
                if action and (action in self.stack or ':' not in str(action)):
                    yield list_name, str(action)

    def _url_attribute(self, list_name: str, name: str) -> str:
        if name not in self.stack:
            problem = 'is neither a URL nor the name of a resource in this stack'
            raise resolver.BadReference(list_name, name, problem)
        for attribute in _URL_ATTRIBUTES:
            if attribute in self.stack[name].attributes:
                return attribute
        raise resolver.BadReference(
            list_name, name, 'names a resource with no alarm URL'
        )

    def validate(self) -> Any:
        result = super().validate()
        if stacks.has_real_values(self.stack):
            for list_name, name in self._bare_names(self.properties):
                # Until its resource exists, any get_resource gives a name like these.
                if name not in self.t.required_resource_names():
                    self._url_attribute(list_name, name)
        return result

    def add_dependencies(self, deps: Any) -> None:
        super().add_dependencies(deps)
        for _, name in self._bare_names(self.properties):
            if name in self.stack and name != self.name:
                deps += (self, self.stack[name])

    def actions_to_urls(self, props: Any) -> Any:
        explicit = dict(props)
        for list_name, name in list(self._bare_names(explicit)):
            attribute = self._url_attribute(list_name, name)
            url = stacks.stored_resource(self.stack, name).FnGetAtt(attribute)
            explicit[list_name] = [
                url if action == name else action for action in explicit[list_name]
            ]
            events.warn(
                self,
                f'"{name}" in {list_name} works only within this stack. '
                f'Write {{get_attr: [{name}, {attribute}]}} instead.',
            )
        return super().actions_to_urls(explicit)


@functools.cache
def resource_mapping() -> dict[str, type]:
    stock = {}
    for module in (alarm, composite_alarm, gnocchi):
        stock.update(module.resource_mapping())
    return {
        name: type(
            stock_class.__name__,
            (_ExplicitActions, stock_class),
            {'__doc__': stock_class.__doc__},
        )
        for name, stock_class in stock.items()
        if stacks.is_a(stock_class, alarm_base.BaseAlarm)
    }
