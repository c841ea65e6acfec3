"""Neutron's networks, subnets, security groups, ports, routers and floating IPs."""

import functools
from collections.abc import Iterable, Iterator, Sequence

from nova_tags.backends import remote, services
from nova_tags.backends.remote import Query
from nova_tags.model.records import ApiRecord
from nova_tags.providers import rest
from nova_tags.providers.base import Ownership
from nova_tags.providers.caller import Caller

# Neutron works these out for the project that asks.
_SHARING_FIELDS = ('shared', 'router:external')


def _project_queries(caller: Caller, *sharing_fields: str) -> list[Query]:
    if not caller.is_admin:
        return [{}]
    return [
        {'project_id': caller.project_id},
        *({field: True} for field in sharing_fields),
    ]


def _subnet_queries(caller: Caller) -> Iterator[Query]:
    yield from _project_queries(caller)
    if caller.is_admin:
        shared = [
            network.id for network in VPC.list_resources(caller, None) if network.shared
        ]
        yield from of_networks(shared)


def of_networks(uuids: Sequence[str]) -> Iterator[Query]:
    return remote.queries_for(uuids, lambda batch: {'network_id': batch})


def of_ports(uuids: Iterable[str]) -> Iterator[Query]:
    return remote.queries_for(uuids, lambda batch: {'port_id': batch})


def _by_sharing_fields(
    caller: Caller, items: Sequence[ApiRecord], in_project_list: bool
) -> list[Ownership]:
    return [
        Ownership.SHARED if any(map(item.get, _SHARING_FIELDS)) else Ownership.FOREIGN
        for item in items
    ]


def _by_their_networks(
    caller: Caller, subnets: Sequence[ApiRecord], in_project_list: bool
) -> list[Ownership]:
    networks = VPC.records(
        caller.in_own_project(), {subnet['network_id'] for subnet in subnets}
    )
    marks = _by_sharing_fields(
        caller, [network.item for network in networks], in_project_list
    )
    by_id = {
        network.resource.id: mark for network, mark in zip(networks, marks, strict=True)
    }
    return [by_id.get(subnet['network_id'], Ownership.FOREIGN) for subnet in subnets]


_FIELDS = ('id', 'project_id', 'tags')
_in_neutron = functools.partial(
    rest.RestProvider,
    service=services.NEUTRON,
    project_queries=_project_queries,
    base_query={'fields': [*_FIELDS, 'name', 'network_id', *_SHARING_FIELDS]},
    strings_field='tags',
    id_query=lambda uuids: {'id': uuids},
    has_name_filter=True,
    sorting={'sort_key': 'id', 'sort_dir': 'asc'},
    owner_queries=lambda caller, owner: [{'project_id': owner}],
)

VPC = _in_neutron(
    'vpc',
    path='/networks',
    project_queries=lambda caller: _project_queries(caller, *_SHARING_FIELDS),
    ownerships=_by_sharing_fields,
)
SUBNET = _in_neutron(
    'subnet',
    path='/subnets',
    project_queries=_subnet_queries,
    ownerships=_by_their_networks,
)
SECURITY_GROUP = _in_neutron(
    'security-group',
    path='/security-groups',
    project_queries=lambda caller: _project_queries(caller, 'shared'),
    ownerships=_by_sharing_fields,
)
NETWORK_INTERFACE = _in_neutron(
    'network-interface',
    path='/ports',
    base_query={'fields': [*_FIELDS, 'name', 'network_id', 'device_id']},
    parent_ids=lambda port: [port['device_id']],
)
ROUTE_TABLE = _in_neutron('route-table', path='/routers', not_offered_statuses=(404,))
ELASTIC_IP = _in_neutron(
    'elastic-ip',
    path='/floatingips',
    name_field='floating_ip_address',
    base_query={
        'fields': [*_FIELDS, 'floating_ip_address', 'port_details', 'created_at']
    },
    parent_ids=lambda address: [(address.get('port_details') or {}).get('device_id')],
    has_name_filter=False,
    not_offered_statuses=(404,),
)

PROVIDERS = [VPC, SUBNET, SECURITY_GROUP, NETWORK_INTERFACE, ROUTE_TABLE, ELASTIC_IP]
