"""The network for an instance whose template names none."""

from typing import Any

from heat.common import exception

from heat_plugins import conf
from heat_plugins.engine import previous_resources

_FIELDS = ['id', 'name', 'project_id', 'subnets', 'shared', 'router:external']

Network = dict[str, Any]


class NoDefaultNetwork(exception.HeatException):
    msg_fmt = (
        'The instance has no SubnetId, and there is no single network to use instead. '
        'Set SubnetId (in a group, VPCZoneIdentifier), or %(remedy)s. '
        'Networks with a subnet: %(candidates)s'
    )


def find(instance: Any) -> str:
    """Stay on the network of the servers before it, whatever has been added since."""
    return _of_previous_server(instance) or choose(instance)


def choose(instance: Any) -> str:
    name = conf.settings.default_network
    named = []
    if name:
        named = _usable(instance, name=name) or _usable(instance, id=name)
    candidates = _nearest(named, instance.stack.tenant_id) or _usable(instance)
    if len(candidates) == 1:
        return candidates[0]['id']
    if named:
        remedy = f'leave only one network with the name "{name}"'
    else:
        remedy = 'ask the operator to set [ec2_tags] default_network'
    listed = sorted(f'{network["name"]} ({network["id"]})' for network in candidates)
    raise NoDefaultNetwork(remedy=remedy, candidates=', '.join(listed) or 'none')


def _nearest(networks: list[Network], project_id: str) -> list[Network]:
    """The project's own come first, since any project can share a network with it."""
    own = [network for network in networks if network.get('project_id') == project_id]
    # An admin also sees other projects' private networks.
    shared = [network for network in networks if network['shared']]
    return own or shared or networks


def _usable(instance: Any, **filters: str) -> list[Network]:
    neutron = instance.client('neutron')
    networks = neutron.list_networks(fields=_FIELDS, **filters)['networks']
    return [net for net in networks if net['subnets'] and not _is_only_a_gateway(net)]


def _is_only_a_gateway(network: Network) -> bool:
    # Every project sees an external network, but Nova boots no member's server on it.
    return bool(network.get('router:external')) and not network['shared']


def _of_previous_server(instance: Any) -> str | None:
    for row in previous_resources.find(instance):
        props = row.properties_data or {}
        if props.get(instance.SUBNET_ID) or props.get(instance.NETWORK_INTERFACES):
            continue
        ports = instance.client('neutron').list_ports(
            device_id=row.physical_resource_id, fields=['network_id', 'created_at']
        )['ports']
        if ports:
            # Later ports were attached by hand.
            return min(ports, key=lambda port: port.get('created_at', ''))['network_id']
    return None
