"""Neutron types that wait for the subnets and interfaces of other stacks."""

import functools
import time
from collections.abc import Callable, Generator, Mapping
from typing import Any, NamedTuple

from heat.common import exception
from heat.engine import function, resource
from heat.engine.resources.openstack.neutron import floatingip, port, router, subnet
from oslo_utils import uuidutils

from heat_plugins import conf
from heat_plugins.engine import events, private
from heat_plugins.references import pending, resolver

_POLL_STEPS = 2
_ROUTER_PORT_OWNERS = [
    'network:router_interface',
    'network:router_interface_distributed',
    'network:ha_router_replicated_interface',
]


class NotReady(exception.HeatException):
    msg_fmt = 'Gave up after %(seconds)s s: %(reason)s'


class _Blocker(NamedTuple):
    reason: str
    # Otherwise the resource may be usable without, as it was on stock Heat.
    fatal: bool = True


_Check = Callable[[], _Blocker | None]


class _WaitsForOtherStacks(resource.Resource):
    # The property that, when it is set or changed, may need something to wait for.
    waits_on: str

    def find_blocker(self, value: Any) -> _Blocker | None:
        raise NotImplementedError

    def action_handler_task(
        self, action: str, args: Any = None, action_prefix: str | None = None
    ) -> Generator[Any, None, None]:
        if action in (self.CREATE, self.UPDATE):
            given = self.properties if action == self.CREATE else args[-1]
            if value := given.get(self.waits_on):
                yield from self._wait_for(
                    self.waits_on, functools.partial(self.find_blocker, value)
                )
        yield from super().action_handler_task(action, args, action_prefix)

    def _wait_for(self, name: str, check: _Check) -> Generator[int, None, None]:
        seconds = conf.settings.cross_stack_wait
        deadline, reported = time.monotonic() + seconds, False
        while blocker := self._run_check(check):
            reason = f'{name} {blocker.reason}'
            if time.monotonic() >= deadline:
                if blocker.fatal:
                    raise NotReady(seconds=seconds, reason=reason)
                events.warn(self, f'going on after {seconds} s, though {reason}')
                return
            if not reported:
                events.waiting(self, reason)
                reported = True
            yield _POLL_STEPS

    def _run_check(self, check: _Check) -> _Blocker | None:
        # Stock Heat does not look, so this must not be what fails the resource.
        with events.warn_on_error(self, 'could not look for other stacks to wait for'):
            return check()
        return None

    def _pending_subnets(self, network_id: str) -> _Blocker | None:
        network = self.client().show_network(network_id)['network']
        names = {network_id, network['name']} - {''}
        if awaited := pending.describe_unfinished(
            self, subnet.Subnet, subnet.Subnet.NETWORK, names
        ):
            return _Blocker(
                f'"{network_id}" still lacks {awaited}', fatal=not network['subnets']
            )
        if not network['subnets'] and resolver.is_from_another_stack(self, network_id):
            # The stack that will add one may not have started.
            return _Blocker(f'"{network_id}" has no subnet', fatal=False)
        return None


class _WaitsForNamedSubnets(_WaitsForOtherStacks):
    """Heat looks a subnet's name up before it starts on the resource, so wait first."""

    subnets_property: str

    def fixed_ips(self, value: Any) -> Any:
        """Return the entries in the property that may name a subnet."""
        return value

    def validate(self) -> Any:
        given = self.properties.data
        with events.log_on_error('Subnets of other stacks could not be looked for'):
            if self._pending_named_subnet(self.t):
                # It is validated once the wait is over.
                self.properties.data = dict(given)
                del self.properties.data[self.subnets_property]
        try:
            return super().validate()
        finally:
            self.properties.data = given

    def create(self) -> Generator[Any, None, None]:
        yield from self._wait_for_named(self.t)
        yield from super().create()

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        yield from self._wait_for_named(after)
        yield from super().update(after, *args, **kwargs)

    def _wait_for_named(self, definition: Any) -> Generator[int, None, None]:
        check = functools.partial(self._pending_named_subnet, definition)
        return self._wait_for(self.subnets_property, check)

    def _pending_named_subnet(self, definition: Any) -> _Blocker | None:
        written = private.parsed_properties(definition) or {}
        entries = self.fixed_ips(function.resolve(written.get(self.subnets_property)))
        for entry in entries if isinstance(entries, list) else ():
            name = entry.get('subnet') if isinstance(entry, Mapping) else None
            if not name or uuidutils.is_uuid_like(name):
                continue
            awaited = pending.describe_unfinished(
                self, subnet.Subnet, subnet.Subnet.NAME, [name]
            )
            if awaited and not self.client().list_subnets(name=name)['subnets']:
                # At the end, Heat's own lookup fails the resource.
                return _Blocker(
                    f'names "{name}", which is to be {awaited}', fatal=False
                )
        return None


class _WaitsForRouter(_WaitsForOtherStacks):
    waits_on = 'port_id'

    def find_blocker(self, value: str) -> _Blocker | None:
        if not resolver.other_stacks_in_progress(self):
            return None
        addresses = self.client().show_port(value)['port']['fixed_ips']
        subnets = {address['subnet_id'] for address in addresses}
        interface = router.RouterInterface
        awaited = pending.describe_unfinished(
            self, interface, interface.SUBNET, subnets
        )
        if not awaited or any(map(self._has_router, subnets)):
            return None
        # A router that the project cannot see may serve it. If not, Neutron refuses.
        return _Blocker(
            f'"{value}" is on a subnet that still lacks {awaited}', fatal=False
        )

    def _has_router(self, subnet_id: str) -> bool:
        ports = self.client().list_ports(
            fixed_ips=f'subnet_id={subnet_id}',
            device_owner=_ROUTER_PORT_OWNERS,
            fields=['id'],
        )
        return bool(ports['ports'])


class Port(_WaitsForNamedSubnets, port.Port):
    """A Neutron port, made once its network has its subnets."""

    waits_on = port.Port.NETWORK
    subnets_property = port.Port.FIXED_IPS

    def find_blocker(self, value: str) -> _Blocker | None:
        if self.properties[self.NO_FIXED_IPS]:
            return None
        return self._pending_subnets(value)


class Router(_WaitsForNamedSubnets, router.Router):
    """A Neutron router, whose gateway is set once its network has its subnets."""

    waits_on = subnets_property = router.Router.EXTERNAL_GATEWAY

    def fixed_ips(self, value: Any) -> Any:
        return value and value.get(self.EXTERNAL_GATEWAY_FIXED_IPS)

    def find_blocker(self, value: dict[str, Any]) -> _Blocker | None:
        return self._pending_subnets(value[self.EXTERNAL_GATEWAY_NETWORK])


class RouterGateway(_WaitsForOtherStacks, router.RouterGateway):
    """A router's gateway, set once the subnets and the router's interfaces exist."""

    waits_on = router.RouterGateway.NETWORK

    def find_blocker(self, value: str) -> _Blocker | None:
        interface, router_id = router.RouterInterface, self.properties[self.ROUTER_ID]
        if awaited := pending.describe_unfinished(
            self, interface, interface.ROUTER, {router_id}
        ):
            return _Blocker(f'"{value}" is for a router that still lacks {awaited}')
        return self._pending_subnets(value)


class FloatingIP(_WaitsForRouter, floatingip.FloatingIP):
    """A floating address, given to a port once a router serves the port's subnet."""


class FloatingIPAssociation(_WaitsForRouter, floatingip.FloatingIPAssociation):
    """Gives a port a floating address, once a router serves the port's subnet."""
