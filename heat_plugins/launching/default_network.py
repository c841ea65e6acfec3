"""The network for an instance whose template names none."""

from typing import Any

from heat.common import exception
from heat.engine import resource

from heat_plugins import conf

_FIELDS = ['id', 'name', 'subnets', 'shared', 'router:external']


class NoDefaultNetwork(exception.HeatException):
    msg_fmt = (
        'The instance has no SubnetId, and there is no single network to use instead. '
        'Set SubnetId (in a group, VPCZoneIdentifier), or ask the operator to set '
        '[ec2_tags] default_network. Networks with a subnet: %(candidates)s'
    )


def find(subject: resource.Resource) -> str:
    neutron = subject.client('neutron')

    def usable(**filters: str) -> list[dict[str, Any]]:
        listed = neutron.list_networks(fields=_FIELDS, **filters)['networks']
        return [
            each for each in listed if each['subnets'] and not _is_only_a_gateway(each)
        ]

    preferred = conf.settings.default_network
    candidates = (
        preferred and (usable(name=preferred) or usable(id=preferred))
    ) or usable()
    if len(candidates) != 1:
        names = sorted(f'{each["name"]} ({each["id"]})' for each in candidates)
        raise NoDefaultNetwork(candidates=', '.join(names) or 'none')
    return candidates[0]['id']


def _is_only_a_gateway(network: dict[str, Any]) -> bool:
    # Every project sees an external network, but Nova boots no member's server on it.
    return bool(network.get('router:external')) and not network['shared']
