"""The two WaitCondition types, for a handle in any stack."""

from typing import Any

from heat.common import exception
from heat.engine import resource
from heat.engine.resources import wait_condition as base
from heat.engine.resources.aws.cfn import wait_condition as aws
from heat.engine.resources.aws.cfn import wait_condition_handle as aws_handle
from heat.engine.resources.openstack.heat import wait_condition as native

from heat_plugins.engine import private
from heat_plugins.references import resolver


class _WaitsOnAnyHandle(resource.Resource):
    handle_class = base.BaseWaitConditionHandle

    @property
    def handle_reference(self) -> resolver.Reference:
        # Waiting can make a handle collect its signals, which changes it.
        return resolver.Reference(
            self.HANDLE, self.handle_class, 'a wait condition handle', resolver.CHANGE
        )

    def _own_handle(self) -> Any:
        return private.handle_of(super())

    def _get_handle_resource(self) -> Any:
        return self._own_handle() or self.handle_reference.find(
            self, self.properties[self.HANDLE]
        )

    def _require_handle(self) -> None:
        if not self._own_handle():
            self.handle_reference.resolve(self, self.properties[self.HANDLE])

    def handle_create(self) -> Any:
        self._require_handle()
        return super().handle_create()

    def handle_update(self, *args: Any) -> Any:
        self._require_handle()
        return super().handle_update(*args)

    def _wait(self, *args: Any) -> bool:
        try:
            return super()._wait(*args)
        except exception.NotFound:
            self._require_handle()
            raise

    def handle_delete(self) -> None:
        # Another stack's handle keeps its signals: others may be waiting on it.
        if self._own_handle():
            super().handle_delete()


class WaitCondition(_WaitsOnAnyHandle, native.HeatWaitCondition):
    """Waits for signals to a handle, in this stack or another."""


class AWSWaitCondition(_WaitsOnAnyHandle, aws.WaitCondition):
    """Waits for signals to a handle, in this stack or another."""

    handle_class = aws_handle.WaitConditionHandle

    def _validate_handle_url(self) -> None:
        if self._own_handle():
            super()._validate_handle_url()
