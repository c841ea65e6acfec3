"""Neutron's networks, subnets, security groups and ports."""

import functools

from nova_tags.backends import remote
from nova_tags.resources import remote_type
from nova_tags.resources.caller import Caller


def _is_marked_shared(caller: Caller, item: remote.Item) -> bool:
    # Neutron works out "shared" for the project that asks.
    return bool(item.get('shared') or item.get('router:external'))


def _subnet_is_shared(caller: Caller, subnet: remote.Item) -> bool:
    answer = caller.remote.get(remote.NEUTRON, f'/networks/{subnet["network_id"]}')
    return answer is not None and _is_marked_shared(caller, answer['network'])


_in_neutron = functools.partial(
    remote_type.RemoteType,
    service=remote.NEUTRON,
    listings=[
        {
            'fields': [
                'id',
                'name',
                'project_id',
                'network_id',
                'shared',
                'router:external',
            ]
        }
    ],
    id_query=lambda uuids: {'id': uuids},
)

VPC = _in_neutron(
    'vpc', 'vpc', 'InvalidVpcID', path='/networks', is_shared=_is_marked_shared
)
SUBNET = _in_neutron(
    'subnet', 'subnet', 'InvalidSubnetID', path='/subnets', is_shared=_subnet_is_shared
)
SECURITY_GROUP = _in_neutron(
    'security-group',
    'sg',
    'InvalidGroup',
    path='/security-groups',
    is_shared=_is_marked_shared,
)
NETWORK_INTERFACE = _in_neutron(
    'network-interface', 'eni', 'InvalidNetworkInterfaceID', path='/ports'
)
