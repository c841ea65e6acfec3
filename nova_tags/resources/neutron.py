"""Neutron's networks, subnets, security groups, ports, routers and floating IPs."""

import functools
from collections.abc import Iterator, Sequence

from nova_tags.backends import remote, services
from nova_tags.backends.remote import Item, Query
from nova_tags.resources import remote_type
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller

# Neutron works these out for the project that asks.
_SHARING_FIELDS = ('shared', 'router:external')


def _near(caller: Caller, *sharing_fields: str) -> list[Query]:
    if not caller.sees_everything:
        return [{}]
    return [{'project_id': caller.project_id}, *({f: True} for f in sharing_fields)]


def _near_subnets(caller: Caller) -> Iterator[Query]:
    yield from _near(caller)
    if caller.sees_everything:
        shared = [each.id for each in VPC.named(caller, None) if each.shared]
        yield from of_networks(shared)


def of_networks(uuids: Sequence[str]) -> Iterator[Query]:
    return remote.queries_for(uuids, lambda some: {'network_id': some})


def _as_marked(caller: Caller, items: Sequence[Item], is_near: bool) -> list[Standing]:
    return [
        Standing.SHARED if any(map(each.get, _SHARING_FIELDS)) else Standing.FOREIGN
        for each in items
    ]


def _as_their_networks(
    caller: Caller, subnets: Sequence[Item], is_near: bool
) -> list[Standing]:
    networks = VPC.records(caller, {each['network_id'] for each in subnets})
    marks = _as_marked(caller, [each.item for each in networks], is_near)
    by_id = {each.resource.id: mark for each, mark in zip(networks, marks, strict=True)}
    return [by_id.get(each['network_id'], Standing.FOREIGN) for each in subnets]


_BY_ID = {'sort_key': 'id', 'sort_dir': 'asc'}
_in_neutron = functools.partial(
    remote_type.RemoteType,
    service=services.NEUTRON,
    near=_near,
    always={'fields': ['id', 'name', 'project_id', 'network_id', *_SHARING_FIELDS]},
    id_query=lambda uuids: {'id': uuids},
    has_name_filter=True,
    far_sorting=_BY_ID,
)

VPC = _in_neutron(
    'vpc',
    'vpc',
    'InvalidVpcID',
    path='/networks',
    near=lambda caller: _near(caller, *_SHARING_FIELDS),
    standings=_as_marked,
)
SUBNET = _in_neutron(
    'subnet',
    'subnet',
    'InvalidSubnetID',
    path='/subnets',
    near=_near_subnets,
    standings=_as_their_networks,
)
SECURITY_GROUP = _in_neutron(
    'security-group',
    'sg',
    'InvalidGroup',
    path='/security-groups',
    near=lambda caller: _near(caller, 'shared'),
    standings=_as_marked,
)
NETWORK_INTERFACE = _in_neutron(
    'network-interface',
    'eni',
    'InvalidNetworkInterfaceID',
    path='/ports',
    sorting=_BY_ID,
)
ROUTE_TABLE = _in_neutron(
    'route-table', 'rtb', 'InvalidRouteTableID', path='/routers', is_optional=True
)
ELASTIC_IP = _in_neutron(
    'elastic-ip',
    'eipalloc',
    'InvalidAllocationID',
    path='/floatingips',
    has_name_filter=False,
    is_optional=True,
)
