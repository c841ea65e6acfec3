"""OS::Heat::Stack."""

import copy
from typing import Any

from heat.engine.resources.openstack.heat import remote_stack

from heat_plugins.engine import events
from heat_plugins.engine.remote_parent import RemoteParent
from heat_plugins.tagging import desired, validation


class RemoteStack(remote_stack.RemoteStack):
    """A stack that is created through Heat's API, and gets this stack's tags."""

    def heat(self, cacert_path: str | None) -> Any:
        # A copy, since other resources share the client.
        client = copy.copy(super().heat(cacert_path))
        client.stacks = _StackManager(client.stacks, self)
        return client


class _StackManager:
    """Stands in for heatclient's, to which the stock type passes a fixed request."""

    def __init__(self, stock: Any, heat_resource: RemoteStack) -> None:
        self._stock = stock
        self._resource = heat_resource

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def validate(self, **request: Any) -> Any:
        with events.log_on_error('Tags could not be passed to the stack'):
            if validation.stored_row(self._resource):
                request = self._with_parent(request)
        return self._stock.validate(**request)

    def create(self, **request: Any) -> Any:
        return self._stock.create(**self._with_parent(request))

    def update(self, **request: Any) -> Any:
        return self._stock.update(**self._with_parent(request))

    def _with_parent(self, request: dict[str, Any]) -> dict[str, Any]:
        heat_resource = self._resource
        environment = copy.deepcopy(request['environment'])
        with events.log_on_error('Tags could not be passed to the stack'):
            tags = desired.for_resource(heat_resource, []).tags
            parent = RemoteParent(
                heat_resource.stack.id or '', heat_resource.name, tags
            )
            parent.add_to(environment['parameter_defaults'])
        return {**request, 'environment': environment}
