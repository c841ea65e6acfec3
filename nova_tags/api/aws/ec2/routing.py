"""DescribeRouteTables, of routers, and DescribeAddresses, of floating IPs."""

import collections
from collections.abc import Iterator

from nova_tags import policy
from nova_tags.api.aws import faults
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import finder, interfaces, networks
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import errors, ids
from nova_tags.model.records import ApiRecord
from nova_tags.providers.caller import Caller
from nova_tags.providers.neutron import (
    ELASTIC_IP,
    NETWORK_INTERFACE,
    ROUTE_TABLE,
    SUBNET,
    VPC,
)
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import Service

# The owners of a router's ports on its subnets, in each kind of router.
_ROUTER_INTERFACES = [
    'network:router_interface',
    'network:router_interface_distributed',
    'network:ha_router_replicated_interface',
]


def _route_tables(caller: Caller, routers: list[ApiRecord]) -> Iterator[Item]:
    query = {'device_owner': _ROUTER_INTERFACES, 'project_id': caller.project_id}
    ports = [record.item for record in interfaces.PORTS.query(caller, [query])]
    uuids: dict[str, list[str]] = collections.defaultdict(list)
    for port in ports:
        uuids[port['device_id']] += [ip['subnet_id'] for ip in port['fixed_ips']]
    known = networks.SUBNETS_WITH_RANGES.items(caller, set().union(*uuids.values()))
    for router in routers:
        table_id = ROUTE_TABLE.ec2_id(router['id'])
        subnets = [known[uuid] for uuid in sorted(uuids[router['id']]) if uuid in known]
        network_ids = {subnet['network_id'] for subnet in subnets}
        routes = [
            _route(subnet['cidr'], GatewayId='local', Origin='CreateRouteTable')
            for subnet in subnets
        ]
        routes += [
            _route(
                route['destination'], IpAddress=route['nexthop'], Origin='CreateRoute'
            )
            for route in router.get('routes', ())
        ]
        gateway = router['external_gateway_info'] or {}
        default_routes = {
            '::/0' if ':' in ip['ip_address'] else '0.0.0.0/0'
            for ip in gateway.get('external_fixed_ips', ())
        }
        routes += [
            _route(cidr, Origin='CreateRoute') for cidr in sorted(default_routes)
        ]
        yield {
            'RouteTableId': table_id,
            'OwnerId': router['project_id'],
            # A router, unlike a route table, can join several networks.
            'VpcId': VPC.ec2_id(*network_ids) if len(network_ids) == 1 else None,
            'Associations': [
                {
                    'RouteTableAssociationId': ids.ec2_id('rtbassoc', subnet['id']),
                    'RouteTableId': table_id,
                    'SubnetId': SUBNET.ec2_id(subnet['id']),
                    'Main': False,
                    'AssociationState': {'State': 'associated'},
                }
                for subnet in subnets
            ],
            'Routes': routes,
            'PropagatingVgws': [],
        }


def _route(destination: str, **more: str) -> Item:
    name = 'DestinationIpv6CidrBlock' if ':' in destination else 'DestinationCidrBlock'
    return {name: destination, 'State': 'active', **more}


def describe_addresses(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    found = list(_ADDRESSES.find(service, caller, arguments, 'AllocationIds')[0])
    if wanted := set(arguments.get('PublicIps', [])):
        allocated = interfaces.FLOATING_IPS.items(caller, None).values()
        if missing := wanted - {ip['floating_ip_address'] for ip in allocated}:
            raise faults.Fault(
                'InvalidAddress.NotFound',
                f'Address {errors.quoted(min(missing))} not found.',
            )
        found = [address for address in found if address['PublicIp'] in wanted]
    return {'Addresses': found}


def _addresses(caller: Caller, floating_ips: list[ApiRecord]) -> Iterator[Item]:
    ports = interfaces.PORTS.items(
        caller, {ip['port_id'] for ip in floating_ips} - {None}
    )
    for floating_ip in floating_ips:
        address = {
            'AllocationId': ELASTIC_IP.ec2_id(floating_ip['id']),
            'PublicIp': floating_ip['floating_ip_address'],
            'Domain': 'vpc',
        }
        if floating_ip['port_id']:
            port = ports.get(floating_ip['port_id'], {})
            server = interfaces.server_of(port) if port else None
            address |= {
                'AssociationId': interfaces.association_id(floating_ip),
                'NetworkInterfaceId': NETWORK_INTERFACE.ec2_id(floating_ip['port_id']),
                'NetworkInterfaceOwnerId': port.get('project_id'),
                'PrivateIpAddress': floating_ip['fixed_ip_address'],
                'InstanceId': server and INSTANCE.ec2_id(server),
            }
        yield address


_ROUTE_TABLES = finder.Finder(
    ROUTE_TABLE,
    finder.remote_loader(
        ROUTE_TABLE.with_fields('routes', 'external_gateway_info'), _route_tables
    ),
    {
        'association.main': Field('Associations[].Main'),
        'association.route-table-association-id': Field(
            'Associations[].RouteTableAssociationId'
        ),
        'association.route-table-id': Field('Associations[].RouteTableId', ROUTE_TABLE),
        'association.subnet-id': Field('Associations[].SubnetId', SUBNET),
        'owner-id': Field('OwnerId'),
        'route-table-id': Field('RouteTableId', ROUTE_TABLE),
        'route.destination-cidr-block': Field('Routes[].DestinationCidrBlock'),
        'route.destination-ipv6-cidr-block': Field('Routes[].DestinationIpv6CidrBlock'),
        'route.gateway-id': Field('Routes[].GatewayId'),
        'route.origin': Field('Routes[].Origin'),
        'route.state': Field('Routes[].State'),
        'vpc-id': Field('VpcId', VPC),
    },
    malformed_code='InvalidRouteTableId.Malformed',
)
_ADDRESSES = finder.Finder(
    ELASTIC_IP,
    finder.remote_loader(interfaces.FLOATING_IPS, _addresses),
    {
        'allocation-id': Field('AllocationId', ELASTIC_IP),
        'association-id': Field('AssociationId'),
        'domain': Field('Domain'),
        'instance-id': Field('InstanceId', INSTANCE),
        'network-interface-id': Field('NetworkInterfaceId', NETWORK_INTERFACE),
        'network-interface-owner-id': Field('NetworkInterfaceOwnerId'),
        'private-ip-address': Field('PrivateIpAddress'),
        'public-ip': Field('PublicIp'),
    },
    id_filter='allocation-id',
)
DESCRIBE_ROUTE_TABLES = _ROUTE_TABLES.action('DescribeRouteTables', 'RouteTableIds')
DESCRIBE_ADDRESSES = Action(
    'DescribeAddresses',
    describe_addresses,
    [policy.READ],
    ['Filters', 'AllocationIds', 'PublicIps'],
)
