"""DescribeInstances and DescribeInstanceStatus."""

import collections
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from nova_tags import policy
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import (
    disks,
    fields,
    finder,
    guest_os,
    interfaces,
    metadata_options,
    states,
)
from nova_tags.api.aws.ec2.arguments import FILTERS_AND_PAGES, NOTHING_IS_MANAGED
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import filters, nova_rules, paging, request_budget
from nova_tags.model.records import ApiRecord
from nova_tags.model.servers import Server
from nova_tags.providers import parallel
from nova_tags.providers.caller import Caller
from nova_tags.providers.cinder import VOLUME
from nova_tags.providers.glance import IMAGE
from nova_tags.providers.neutron import SECURITY_GROUP, SUBNET, VPC
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import Service, describe


def describe_instances(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    whole = metadata_options.added_to(INSTANCES, service)
    found, token = whole.find(service, caller, arguments, 'InstanceIds')
    # Each is grouped as a page would be, so an unpaged answer is never all in memory.
    pages = paging.batches(found, paging.MAX_PAGE_SIZE)
    reservations = (
        reservation for page in pages for reservation in _reservations(caller, page)
    )
    return {'Reservations': reservations, 'NextToken': token}


def _reservations(caller: Caller, instances: Iterable[Item]) -> Iterator[Item]:
    members = collections.defaultdict(list)
    for instance in instances:
        del instance['OwnerId']
        members[instance.pop('ReservationId')].append(instance)
    for reservation_id, in_reservation in request_budget.throttled(members.items()):
        yield {
            'ReservationId': reservation_id,
            'OwnerId': caller.project_id,
            'Groups': [],
            'Instances': in_reservation,
        }


def describe_instance_status(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    running = filters.Filter('instance-state-name', ['running'])
    implied = [] if arguments.get('IncludeAllInstances') else [running]
    found, token = _STATUSES.find(service, caller, arguments, 'InstanceIds', implied)
    return {'InstanceStatuses': found, 'NextToken': token}


def _load_statuses(
    caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
) -> Iterator[finder.Found]:
    for batch in describe.server_batches(caller, uuids, after, needed):
        for server in batch:
            yield (
                server.uuid,
                {
                    'InstanceId': INSTANCE.ec2_id(server.uuid),
                    'AvailabilityZone': server.availability_zone,
                    'InstanceState': states.state(server),
                    'InstanceStatus': states.health(server),
                    'SystemStatus': states.health(server),
                },
            )


def _load(
    caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
) -> Iterator[finder.Found]:
    for batch in filter(None, describe.server_batches(caller, uuids, after, needed)):
        cached = {vif['id']: vif for server in batch for vif in server.network_info}
        names = {server.hostname for server in batch if server.hostname}
        with parallel.executor(caller) as pool:
            asked = pool.submit(_from_neutron, caller, cached)
            repeated = describe.repeated_hostnames(caller, names)
        ports, describer = asked.result()
        described = {
            uuid: describer.interface(ports.get(uuid) or _as_port(vif))
            for uuid, vif in request_budget.throttled(cached.items())
        }
        for server in batch:
            ports_of_server = [
                described[port_id] | attachment
                for port_id, attachment in interfaces.attachments(caller, server)
            ]
            yield (
                server.uuid,
                _describe(caller, server, ports_of_server, server.hostname in repeated),
            )


def _from_neutron(
    caller: Caller, cached: Mapping[str, Any]
) -> tuple[dict[str, ApiRecord], interfaces.Describer]:
    ports = interfaces.PORTS.items(caller, cached)
    return ports, interfaces.Describer(caller, ports.values())


def _with_addresses(caller: Caller, addresses: Collection[str]) -> set[str]:
    """Ask both of the sources that ``_load`` takes an address from."""
    query = {'fixed_ips': [f'ip_address={address}' for address in addresses]}
    ports = interfaces.PORTS.query(caller, [query])
    devices = {port.item['device_id'] for port in ports}
    return devices | describe.servers_by_ip(caller, addresses)


def _ips(vif: Mapping[str, Any]) -> list[Any]:
    return [ip for subnet in vif['network']['subnets'] for ip in subnet['ips']]


def _as_port(vif: Mapping[str, Any]) -> ApiRecord:
    """What Nova remembers of a port that Neutron does not show the project."""
    return {
        'id': vif['id'],
        'device_id': 'its server',
        'device_owner': 'compute:',
        'mac_address': vif['address'],
        'fixed_ips': [{'ip_address': ip['address']} for ip in _ips(vif)],
    }


def _describe(
    caller: Caller, server: Server, ports_of_server: list[Item], shares_name: bool
) -> Item:
    instance_id = INSTANCE.ec2_id(server.uuid)
    primary = next(
        (interface for interface in ports_of_server if interface['PrivateIpAddress']),
        ports_of_server[0] if ports_of_server else {},
    )
    public: Item = next(
        (
            interface['Association']
            for interface in ports_of_server
            if interface['Association']
        ),
        {},
    )
    groups = {
        group['GroupId']: group
        for interface in ports_of_server
        for group in interface['Groups']
    }
    return {
        'InstanceId': instance_id,
        'ImageId': finder.optional_id(IMAGE, server.image_ref),
        'KernelId': finder.optional_id(IMAGE, server.kernel_id) or None,
        'RamdiskId': finder.optional_id(IMAGE, server.ramdisk_id) or None,
        'State': states.state(server),
        **states.reasons(server),
        # Tools take this for a host's identity, and Nova lets servers share one.
        'PrivateDnsName': f'{server.hostname}.{instance_id}'
        if shares_name
        else server.hostname or '',
        'PublicDnsName': '',
        'KeyName': server.key_name,
        'AmiLaunchIndex': server.launch_index,
        'InstanceType': server.flavor.get('name'),
        'LaunchTime': server.launched_at,
        'Placement': {'AvailabilityZone': server.availability_zone or ''},
        'SubnetId': primary.get('SubnetId'),
        'VpcId': primary.get('VpcId'),
        'PrivateIpAddress': primary.get('PrivateIpAddress'),
        'PublicIpAddress': public.get('PublicIp'),
        'SourceDestCheck': primary.get('SourceDestCheck'),
        'SecurityGroups': list(groups.values()),
        'NetworkInterfaces': ports_of_server,
        'Architecture': server.architecture,
        'VirtualizationType': guest_os.virtualization_type(server.vm_mode),
        'BootMode': guest_os.boot_mode(server.firmware),
        'Platform': guest_os.platform(server.os_type),
        'RootDeviceType': 'ebs',
        'RootDeviceName': disks.ROOT_NAME,
        'BlockDeviceMappings': disks.mappings(server),
        'ProductCodes': [],
        'Monitoring': {'State': 'disabled'},
        'EnclaveOptions': {'Enabled': False},
        'HibernationOptions': {'Configured': False},
        # For DescribeInstanceAttribute.
        'Locked': bool(server.locked),
        # These two are the reservation's; they are here for the filters.
        'ReservationId': server.reservation_id,
        'OwnerId': caller.project_id,
    }


INSTANCES = finder.Finder(
    INSTANCE,
    _load,
    {
        'architecture': Field('Architecture'),
        'availability-zone': Field('Placement.AvailabilityZone'),
        **fields.within(
            'block-device-mapping.',
            'BlockDeviceMappings[].',
            {
                'attach-time': Field('Ebs.AttachTime'),
                'delete-on-termination': Field('Ebs.DeleteOnTermination'),
                'device-name': Field('DeviceName'),
                'status': Field('Ebs.Status'),
                'volume-id': Field('Ebs.VolumeId', VOLUME),
            },
        ),
        'boot-mode': Field('BootMode'),
        'dns-name': Field('PublicDnsName'),
        'enclave-options.enabled': Field('EnclaveOptions.Enabled'),
        'hibernation-options.configured': Field('HibernationOptions.Configured'),
        'image-id': Field('ImageId', IMAGE),
        'instance-id': Field('InstanceId', INSTANCE),
        'instance-state-code': Field('State.Code'),
        'instance-state-name': Field('State.Name'),
        'instance-type': Field('InstanceType'),
        'instance.group-id': Field('SecurityGroups[].GroupId', SECURITY_GROUP),
        'instance.group-name': Field('SecurityGroups[].GroupName'),
        'ip-address': Field('PublicIpAddress'),
        'ipv6-address': Field('NetworkInterfaces[].Ipv6Addresses[].Ipv6Address'),
        'kernel-id': Field('KernelId', IMAGE),
        'key-name': Field('KeyName'),
        'launch-index': Field('AmiLaunchIndex'),
        'launch-time': Field('LaunchTime'),
        'monitoring-state': Field('Monitoring.State'),
        **fields.within(
            'network-interface.', 'NetworkInterfaces[].', interfaces.FIELDS
        ),
        'owner-id': Field('OwnerId'),
        'platform': Field('Platform'),
        'private-dns-name': Field('PrivateDnsName'),
        'private-ip-address': Field('PrivateIpAddress'),
        'ramdisk-id': Field('RamdiskId', IMAGE),
        'reason': Field('StateTransitionReason'),
        'reservation-id': Field('ReservationId'),
        'root-device-name': Field('RootDeviceName'),
        'root-device-type': Field('RootDeviceType'),
        'source-dest-check': Field('SourceDestCheck'),
        'state-reason-code': Field('StateReason.Code'),
        'state-reason-message': Field('StateReason.Message'),
        'subnet-id': Field('SubnetId', SUBNET),
        'virtualization-type': Field('VirtualizationType'),
        'vpc-id': Field('VpcId', VPC),
    },
    address_filters={
        'private-ip-address': _with_addresses,
        'network-interface.addresses.private-ip-address': _with_addresses,
    },
)
_STATUSES = finder.Finder(
    INSTANCE,
    _load_statuses,
    {
        'availability-zone': Field('AvailabilityZone'),
        'instance-state-code': Field('InstanceState.Code'),
        'instance-state-name': Field('InstanceState.Name'),
        'instance-status.status': Field('InstanceStatus.Status'),
        'system-status.status': Field('SystemStatus.Status'),
    },
)
_RULES = [policy.READ, nova_rules.DESCRIBE_SERVERS]
_PARAMETERS = [*FILTERS_AND_PAGES, 'InstanceIds', NOTHING_IS_MANAGED]
DESCRIBE_INSTANCES = Action(
    'DescribeInstances', describe_instances, _RULES, _PARAMETERS
)
DESCRIBE_INSTANCE_STATUS = Action(
    'DescribeInstanceStatus',
    describe_instance_status,
    _RULES,
    [*_PARAMETERS, 'IncludeAllInstances'],
)
