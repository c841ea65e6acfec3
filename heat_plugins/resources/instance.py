"""AWS::EC2::Instance."""

from collections.abc import Generator
from typing import Any

from heat.common import exception
from heat.engine.resources.aws.ec2 import instance

from heat_plugins import conf
from heat_plugins.engine import events
from heat_plugins.engine.member_plan import MemberPlan
from heat_plugins.launching import default_network, zones

# In the resource's data: the port that stock Heat made for SubnetId, and such ports
# that are to go once they are off the server.
_PORT, _OLD_PORTS = 'port_id', 'old_port_ids'


class UnknownZone(exception.HeatException):
    msg_fmt = 'The AvailabilityZone "%(zone)s" is not available. Use one of: %(zones)s'


class Instance(instance.Instance):
    """A Nova server, in the network and the zone that its template or group chose."""

    # The zone that a group's member is being tried in.
    _zone_to_try = zones.ANY_ZONE

    def action_handler_task(
        self, action: str, args: Any = None, action_prefix: str | None = None
    ) -> Generator[Any, None, None]:
        """Try a group's member in one zone after another."""
        *earlier_zones, last_zone = self._zones_to_try(action)
        for zone in earlier_zones:
            self._zone_to_try = zone
            try:
                yield from super().action_handler_task(self.CREATE)
                return
            except Exception as error:
                if not zones.is_placement_failure(self, error):
                    raise
                events.warn(self, f'trying another zone, as {zone} failed: {error}')
            self.data_set(zones.FALLBACK_USED, 'true')
            yield from super().action_handler_task(self.DELETE)
        self._zone_to_try = last_zone
        yield from super().action_handler_task(action, args, action_prefix)

    def _zones_to_try(self, action: str) -> list[str]:
        if action != self.CREATE or not conf.has_feature('zones'):
            return [zones.ANY_ZONE]
        plan = MemberPlan.for_member(self)
        if self.properties[self.AVAILABILITY_ZONE] or self.name not in plan.zones:
            return [zones.ANY_ZONE]
        return list(dict.fromkeys([plan.zones[self.name], *plan.fallback_zones]))

    def handle_create(self) -> Any:
        if conf.has_feature('zones'):
            self._check_own_zone()
        given = self.properties.data
        if self._zone_to_try:
            self.properties.data = {**given, self.AVAILABILITY_ZONE: self._zone_to_try}
        try:
            return super().handle_create()
        finally:
            self.properties.data = given

    def _check_own_zone(self) -> None:
        # An admin may add ":HOST:NODE", and may then leave out the zone.
        zone = (self.properties[self.AVAILABILITY_ZONE] or '').partition(':')[0]
        known = zones.available(self) if zone else None
        if known is not None and zone not in known:
            raise UnknownZone(zone=zone, zones=', '.join(known))

    def _availability_zone(self) -> str | None:
        return zones.of_server(self, self.resource_id)

    def _build_nics(self, *args: Any, **kwargs: Any) -> Any:
        nics = super()._build_nics(*args, **kwargs)
        if nics or self.action == self.UPDATE:
            return nics
        return [{'net-id': default_network.find(self)}]

    def _update_network_interfaces(self, server: Any, prop_diff: Any) -> Any:
        steps = super()._update_network_interfaces(server, prop_diff)
        for step in steps:
            if step.handler == 'interface_attach' and not step.handler_kwargs:
                step.handler_kwargs = {'net_id': default_network.choose(self)}
        return steps

    def _port_data_delete(self) -> None:
        """Put the deletion off: Neutron lets no member delete a port that is in use."""
        if port := self.data().get(_PORT):
            self.data_set(_OLD_PORTS, ' '.join([*self._old_ports, port]))
            self.data_delete(_PORT)

    def check_update_complete(self, updaters: Any) -> bool:
        is_complete = super().check_update_complete(updaters)
        if is_complete:
            self._delete_old_ports()
        return is_complete

    def check_delete_complete(self, server_id: str | None) -> bool:
        is_complete = super().check_delete_complete(server_id)
        if is_complete:
            self._delete_old_ports()
        return is_complete

    @property
    def _old_ports(self) -> list[str]:
        return self.data().get(_OLD_PORTS, '').split()

    def _delete_old_ports(self) -> None:
        if ports := self._old_ports:
            for port in ports:
                with self.client_plugin('neutron').ignore_not_found:
                    self.client('neutron').delete_port(port)
            self.data_delete(_OLD_PORTS)
