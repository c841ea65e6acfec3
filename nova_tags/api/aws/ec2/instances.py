"""DescribeInstances."""

import collections
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nova_tags import policy
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import finder
from nova_tags.api.aws.ec2.arguments import (
    FILTERS_AND_PAGES,
    NOTHING_IS_MANAGED,
)
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.backends import nova, servers, services
from nova_tags.model import paging
from nova_tags.resources import neutron
from nova_tags.resources.caller import Caller
from nova_tags.resources.glance import IMAGE
from nova_tags.resources.neutron import NETWORK_INTERFACE, SUBNET, VPC
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

_STATE_CODES = {
    'pending': 0,
    'running': 16,
    'shutting-down': 32,
    'stopping': 64,
    'stopped': 80,
}
_STATES_BY_TASK = {
    'deleting': 'shutting-down',
    'soft-deleting': 'shutting-down',
    'powering-off': 'stopping',
    'shelving': 'stopping',
    'powering-on': 'pending',
    'unshelving': 'pending',
}
# In any other state of Nova's, "error" included, a server counts as stopped.
_STATES = {
    'building': 'pending',
    'active': 'running',
    'rescued': 'running',
    'resized': 'running',
}

# The UUIDs of subnets, by their network's UUID and their CIDR.
Subnets = Mapping[tuple[str, str], str]


def describe_instances(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    found, token = _FINDER.find(service, caller, arguments, 'InstanceIds')
    reservations = collections.defaultdict(list)
    for instance in found:
        del instance['OwnerId']
        reservations[instance.pop('ReservationId')].append(instance)
    return {
        'Reservations': [
            {
                'ReservationId': reservation_id,
                'OwnerId': caller.project_id,
                'Groups': [],
                'Instances': instances,
            }
            for reservation_id, instances in reservations.items()
        ],
        'NextToken': token,
    }


def _load(
    caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
) -> Iterator[finder.Found]:
    if uuids is None:
        uuids = servers.uuids_in(caller.project_id, after, needed)
    subnets = _SubnetIds(caller)
    for batch in paging.batches(uuids, needed):
        loaded = servers.load(caller.project_id, batch)
        subnets.learn({p['network']['id'] for s in loaded for p in s.network_info})
        for server in loaded:
            yield server.uuid, _describe(caller, server, subnets.by_cidr)


class _SubnetIds:
    """Nova's record of a port has its subnet's CIDR, but not its id."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._networks: set[str] = set()
        self.by_cidr: dict[tuple[str, str], str] = {}

    def learn(self, networks: set[str]) -> None:
        for query in neutron.of_networks(list(networks - self._networks)):
            query = {**query, 'fields': ['id', 'network_id', 'cidr']}
            for subnet in self._caller.remote.list(services.NEUTRON, '/subnets', query):
                self.by_cidr[subnet['network_id'], subnet['cidr']] = subnet['id']
        self._networks |= networks


def _describe(caller: Caller, server: servers.Server, subnets: Subnets) -> Item:
    state = _STATES_BY_TASK.get(server.task_state or '') or _STATES.get(
        server.vm_state, 'stopped'
    )
    interfaces = [_interface(port, subnets) for port in server.network_info]
    primary = next((each for each in interfaces if each.get('PrivateIpAddress')), {})
    public: Item = next(
        (e['Association'] for e in interfaces if e.get('Association')), {}
    )
    return {
        'InstanceId': INSTANCE.ec2_id(server.uuid),
        'ImageId': finder.optional_id(IMAGE, server.image_ref),
        'State': {'Code': _STATE_CODES[state], 'Name': state},
        'PrivateDnsName': server.hostname or '',
        'PublicDnsName': '',
        'KeyName': server.key_name,
        'AmiLaunchIndex': server.launch_index,
        'InstanceType': server.flavor_name,
        'LaunchTime': server.launched_at,
        'Placement': {'AvailabilityZone': server.availability_zone or ''},
        'SubnetId': primary.get('SubnetId'),
        'VpcId': primary.get('VpcId'),
        'PrivateIpAddress': primary.get('PrivateIpAddress'),
        'PublicIpAddress': public.get('PublicIp'),
        'Architecture': server.architecture,
        'RootDeviceType': 'instance-store' if server.image_ref else 'ebs',
        'RootDeviceName': server.root_device_name,
        'NetworkInterfaces': interfaces,
        # These two are the reservation's; they are here for the filters.
        'ReservationId': server.reservation_id,
        'OwnerId': caller.project_id,
    }


def _interface(port: dict[str, Any], subnets: Subnets) -> Item:
    network = port['network']
    addresses = [(subnet, ip) for subnet in network['subnets'] for ip in subnet['ips']]
    version_4 = [pair for pair in addresses if pair[1]['version'] == 4]
    interface = {
        'NetworkInterfaceId': NETWORK_INTERFACE.ec2_id(port['id']),
        'MacAddress': port['address'],
        'PrivateIpAddresses': [
            {'PrivateIpAddress': ip['address'], 'Primary': place == 0}
            for place, (_, ip) in enumerate(version_4)
        ],
        'Ipv6Addresses': [
            {'Ipv6Address': ip['address']} for _, ip in addresses if ip['version'] == 6
        ],
    }
    for subnet, ip in version_4[:1]:
        interface['PrivateIpAddress'] = ip['address']
        if ip['floating_ips']:
            interface['Association'] = {'PublicIp': ip['floating_ips'][0]['address']}
        # Both or neither: Prometheus takes one to imply the other.
        if subnet_id := subnets.get((network['id'], subnet['cidr'])):
            interface['SubnetId'] = SUBNET.ec2_id(subnet_id)
            interface['VpcId'] = VPC.ec2_id(network['id'])
    return interface


_FINDER = finder.Finder(
    INSTANCE,
    _load,
    {
        'architecture': Field('Architecture'),
        'availability-zone': Field('Placement.AvailabilityZone'),
        'dns-name': Field('PublicDnsName'),
        'image-id': Field('ImageId', IMAGE),
        'instance-id': Field('InstanceId', INSTANCE),
        'instance-state-code': Field('State.Code'),
        'instance-state-name': Field('State.Name'),
        'instance-type': Field('InstanceType'),
        'ip-address': Field('PublicIpAddress'),
        'key-name': Field('KeyName'),
        'launch-index': Field('AmiLaunchIndex'),
        'launch-time': Field('LaunchTime'),
        'network-interface.addresses.private-ip-address': Field(
            'NetworkInterfaces[].PrivateIpAddresses[].PrivateIpAddress'
        ),
        'network-interface.mac-address': Field('NetworkInterfaces[].MacAddress'),
        'network-interface.network-interface-id': Field(
            'NetworkInterfaces[].NetworkInterfaceId', NETWORK_INTERFACE
        ),
        'network-interface.subnet-id': Field('NetworkInterfaces[].SubnetId', SUBNET),
        'network-interface.vpc-id': Field('NetworkInterfaces[].VpcId', VPC),
        'owner-id': Field('OwnerId'),
        'private-dns-name': Field('PrivateDnsName'),
        'private-ip-address': Field('PrivateIpAddress'),
        'reservation-id': Field('ReservationId'),
        'root-device-name': Field('RootDeviceName'),
        'root-device-type': Field('RootDeviceType'),
        'subnet-id': Field('SubnetId', SUBNET),
        'vpc-id': Field('VpcId', VPC),
    },
)
DESCRIBE_INSTANCES = Action(
    'DescribeInstances',
    describe_instances,
    [policy.READ, nova.DESCRIBE_SERVERS],
    [*FILTERS_AND_PAGES, 'InstanceIds', NOTHING_IS_MANAGED],
)
