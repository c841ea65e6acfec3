"""AWS::EC2::Instance."""

from typing import Any

from heat.common import exception
from heat.engine.resources.aws.ec2 import instance

from heat_plugins.launching import default_network, zones
from heat_plugins.launching.member_plan import MemberPlan
from heat_plugins.resources import guest_access
from heat_plugins.tagging import attachments, companions, declared, servers
from heat_plugins.tagging.declared import Tags

# In the resource's data: the port that stock Heat made for SubnetId, and such ports
# that are to go once they are off the server.
_PORT, _OLD_PORTS = 'port_id', 'old_port_ids'


class UnknownZone(exception.HeatException):
    msg_fmt = 'The AvailabilityZone "%(zone)s" is not available. Use one of: %(zones)s'


class _Instance(instance.Instance):
    """Mends what keeps the stock type from being made or deleted on today's Nova."""

    @property
    def plan(self) -> MemberPlan:
        return MemberPlan.of(self.stack.t if self.stack.owner_id else None)

    def _build_nics(self, *args: Any, **kwargs: Any) -> Any:
        nics = super()._build_nics(*args, **kwargs)
        if nics or self.action == self.UPDATE:
            return nics
        return [{'net-id': default_network.find(self)}]

    def _update_network_interfaces(self, server: Any, prop_diff: Any) -> Any:
        steps = super()._update_network_interfaces(server, prop_diff)
        for step in steps:
            if step.handler == 'interface_attach' and not step.handler_kwargs:
                step.handler_kwargs = {'net_id': default_network.find(self)}
        return steps

    def _port_data_delete(self) -> None:
        """Put the deletion off: Neutron lets no member delete a port that is in use."""
        if port := self.data().get(_PORT):
            self.data_set(_OLD_PORTS, ' '.join([*self._old_ports, port]))
            self.data_delete(_PORT)

    def check_update_complete(self, updaters: Any) -> bool:
        return super().check_update_complete(updaters) and self._delete_old_ports()

    def check_delete_complete(self, server_id: str | None) -> bool:
        return super().check_delete_complete(server_id) and self._delete_old_ports()

    @property
    def _old_ports(self) -> list[str]:
        return self.data().get(_OLD_PORTS, '').split()

    def _delete_old_ports(self) -> bool:
        if ports := self._old_ports:
            for port in ports:
                with self.client_plugin('neutron').ignore_not_found:
                    self.client('neutron').delete_port(port)
            self.data_delete(_OLD_PORTS)
        return True


class TaggedInstance(guest_access.OfInstance, servers.TaggedServer, _Instance):
    """A Nova server, with EC2 tags."""

    propagation_property = 'PropagateTagsToVolumeOnCreation'
    properties_schema = {
        **instance.Instance.properties_schema,
        **guest_access.OfInstance.properties_schema,
        instance.Instance.TAGS: declared.list_schema(),
        propagation_property: servers.propagation_schema(),
    }

    def added_tags(self) -> Tags:
        return dict.fromkeys(self.plan.ref_keys, self.stack.id or '')

    def _get_nova_metadata(self, properties: Any) -> Tags | None:
        return self.copies_at_create()

    def find_companions(self, props: Any, is_new: bool) -> companions.Companions:
        if port := self.data().get(_PORT):
            ports = {port: companions.PORT}
        else:
            ports = attachments.ports(
                self, (), 0 if props[self.NETWORK_INTERFACES] else 1
            )
        handed = [each[self.VOLUME_ID] for each in props[self.VOLUMES] or ()]
        asked = len(props[self.BLOCK_DEVICE_MAPPINGS] or ())
        return ports | attachments.volumes(self, handed, asked, is_new)


class PlacedInstance(_Instance):
    """A Nova server, in the zone that its template or its group chose."""

    def handle_create(self) -> Any:
        if asked := self.properties[self.AVAILABILITY_ZONE]:
            # An admin may add ":HOST:NODE", and may then leave out the zone.
            zone, known = asked.partition(':')[0], zones.available(self)
            if zone and known is not None and zone not in known:
                raise UnknownZone(zone=zone, zones=', '.join(known))
        elif zone := self.plan.zones.get(self.name):
            self.properties.data = {
                **self.properties.data,
                self.AVAILABILITY_ZONE: zone,
            }
        return super().handle_create()

    def _availability_zone(self) -> str | None:
        return zones.of_server(self, self.resource_id)
