"""DescribeNetworkInterfaces, and the interfaces within an instance."""

from collections.abc import Collection, Iterator

from nova_tags.api.aws.ec2 import fields, finder
from nova_tags.api.aws.ec2.arguments import NOTHING_IS_MANAGED
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import ids
from nova_tags.model.records import ApiRecord
from nova_tags.model.servers import Server
from nova_tags.providers import neutron
from nova_tags.providers.caller import Caller
from nova_tags.providers.neutron import (
    ELASTIC_IP,
    NETWORK_INTERFACE,
    SECURITY_GROUP,
    SUBNET,
    VPC,
)
from nova_tags.providers.nova import INSTANCE
from nova_tags.service import describe

PORTS = NETWORK_INTERFACE.with_fields(
    'description',
    'device_id',
    'device_owner',
    'fixed_ips',
    'mac_address',
    'port_security_enabled',
    'security_groups',
)
FLOATING_IPS = ELASTIC_IP.with_fields(
    'floating_ip_address', 'fixed_ip_address', 'port_id'
)


class Describer:
    """Looks up, once for many ports, what they refer to."""

    def __init__(self, caller: Caller, ports: Collection[ApiRecord]) -> None:
        wanted = {uuid for port in ports for uuid in port.get('security_groups', ())}
        self._groups = _group_names(caller, wanted)
        floating = _floating_ips(caller, [port['id'] for port in ports])
        self._public = {(ip['port_id'], ip['fixed_ip_address']): ip for ip in floating}

    def interface(self, port: ApiRecord) -> Item:
        addresses = [ip['ip_address'] for ip in port['fixed_ips']]
        private = [
            {
                'PrivateIpAddress': address,
                'Primary': place == 0,
                'Association': _association(self._public.get((port['id'], address))),
            }
            for place, address in enumerate(
                address for address in addresses if ':' not in address
            )
        ]
        # An IPv4 address's subnet, if it has one.
        first: ApiRecord = min(
            port['fixed_ips'], key=lambda ip: ':' in ip['ip_address'], default={}
        )
        return {
            'NetworkInterfaceId': NETWORK_INTERFACE.ec2_id(port['id']),
            'Description': port.get('description'),
            'InterfaceType': 'interface',
            'MacAddress': port['mac_address'],
            'OwnerId': port.get('project_id'),
            'Status': 'in-use' if port['device_id'] else 'available',
            # Both or neither: Prometheus takes one to imply the other.
            'SubnetId': first.get('subnet_id') and SUBNET.ec2_id(first['subnet_id']),
            'VpcId': first.get('subnet_id') and VPC.ec2_id(port['network_id']),
            'PrivateIpAddress': private[0]['PrivateIpAddress'] if private else None,
            'PrivateIpAddresses': private,
            'Association': private[0]['Association'] if private else None,
            # Neutron never keeps one address as a server's for good.
            'Ipv6Addresses': [
                {'Ipv6Address': address, 'IsPrimaryIpv6': False}
                for address in addresses
                if ':' in address
            ],
            'Groups': [
                {
                    'GroupId': SECURITY_GROUP.ec2_id(uuid),
                    'GroupName': self._groups.get(uuid),
                }
                for uuid in sorted(port.get('security_groups', ()))
            ],
            'SourceDestCheck': port.get('port_security_enabled'),
            'RequesterManaged': port['device_owner'].startswith('network:'),
        }


def _floating_ips(caller: Caller, port_ids: Collection[str]) -> list[ApiRecord]:
    """Nova's cache cannot save this call: it misses events, as for a shelved server."""
    queries = list(neutron.of_ports(port_ids))
    if len(queries) > 1:
        return list(FLOATING_IPS.items(caller, None).values())
    return [record.item for record in FLOATING_IPS.query(caller, queries)]


def _group_names(caller: Caller, uuids: set[str]) -> dict[str, str]:
    if len(uuids) != 1:
        return {
            uuid: group['name']
            for uuid, group in SECURITY_GROUP.items(caller, uuids).items()
        }
    # The usual case. Neutron shows a group in two thirds of the time that it lists it.
    (uuid,) = uuids
    path = f'{SECURITY_GROUP.path}/{uuid}?fields=name'
    found = caller.remote.get(SECURITY_GROUP.service, path)
    return {uuid: found['security_group']['name']} if found else {}


def _association(floating_ip: ApiRecord | None) -> Item | None:
    return floating_ip and {
        'PublicIp': floating_ip['floating_ip_address'],
        'PublicDnsName': '',
        'IpOwnerId': floating_ip['project_id'],
        'AllocationId': ELASTIC_IP.ec2_id(floating_ip['id']),
        'AssociationId': association_id(floating_ip),
    }


def association_id(floating_ip: ApiRecord) -> str:
    return ids.ec2_id('eipassoc', floating_ip['id'])


def server_of(port: ApiRecord) -> str | None:
    is_novas = port['device_owner'].startswith('compute:')
    return port['device_id'] if is_novas and ids.parse(port['device_id']) else None


def attachments(caller: Caller, server: Server) -> Iterator[tuple[str, Item]]:
    """Yield each port's UUID, and what being on the server adds to its interface."""
    for place, vif in enumerate(server.network_info):
        attachment = {
            'AttachmentId': ids.ec2_id('eni-attach', vif['id']),
            'DeviceIndex': place,
            'Status': 'attached',
            'DeleteOnTermination': not vif.get('preserve_on_delete'),
            'InstanceId': INSTANCE.ec2_id(server.uuid),
            'InstanceOwnerId': caller.project_id,
        }
        yield (
            vif['id'],
            {'Attachment': attachment, 'AvailabilityZone': server.availability_zone},
        )


def _interfaces(caller: Caller, ports: list[ApiRecord]) -> Iterator[Item]:
    describer = Describer(caller, ports)
    hosts = describe.load_servers(caller, set(filter(None, map(server_of, ports))))
    attached = dict(
        attachment for server in hosts for attachment in attachments(caller, server)
    )
    return (describer.interface(port) | attached.get(port['id'], {}) for port in ports)


_ASSOCIATION_FIELDS = {
    'allocation-id': Field('AllocationId', ELASTIC_IP),
    'association-id': Field('AssociationId'),
    'ip-owner-id': Field('IpOwnerId'),
    'owner-id': Field('IpOwnerId'),
    'public-dns-name': Field('PublicDnsName'),
    'public-ip': Field('PublicIp'),
}
# These are also an instance's, after 'network-interface.'.
FIELDS = {
    **fields.within('association.', 'Association.', _ASSOCIATION_FIELDS),
    **fields.within(
        'addresses.association.',
        'PrivateIpAddresses[].Association.',
        _ASSOCIATION_FIELDS,
    ),
    'addresses.primary': Field('PrivateIpAddresses[].Primary'),
    'addresses.private-ip-address': Field('PrivateIpAddresses[].PrivateIpAddress'),
    'attachment.attachment-id': Field('Attachment.AttachmentId'),
    'attachment.delete-on-termination': Field('Attachment.DeleteOnTermination'),
    'attachment.device-index': Field('Attachment.DeviceIndex'),
    'attachment.instance-id': Field('Attachment.InstanceId', INSTANCE),
    'attachment.instance-owner-id': Field('Attachment.InstanceOwnerId'),
    'attachment.status': Field('Attachment.Status'),
    'availability-zone': Field('AvailabilityZone'),
    'description': Field('Description'),
    'group-id': Field('Groups[].GroupId', SECURITY_GROUP),
    'group-name': Field('Groups[].GroupName'),
    'interface-type': Field('InterfaceType'),
    'ipv6-address': Field('Ipv6Addresses[].Ipv6Address'),
    'ipv6-addresses.ipv6-address': Field('Ipv6Addresses[].Ipv6Address'),
    'ipv6-addresses.is-primary-ipv6': Field('Ipv6Addresses[].IsPrimaryIpv6'),
    'mac-address': Field('MacAddress'),
    'network-interface-id': Field('NetworkInterfaceId', NETWORK_INTERFACE),
    'owner-id': Field('OwnerId'),
    'private-ip-address': Field('PrivateIpAddress'),
    'requester-managed': Field('RequesterManaged'),
    'source-dest-check': Field('SourceDestCheck'),
    'status': Field('Status'),
    'subnet-id': Field('SubnetId', SUBNET),
    'vpc-id': Field('VpcId', VPC),
}
INTERFACES = finder.Finder(
    NETWORK_INTERFACE,
    finder.remote_loader(PORTS, _interfaces),
    FIELDS,
    malformed_code='InvalidNetworkInterfaceId.Malformed',
    tags_field='TagSet',
)
DESCRIBE_NETWORK_INTERFACES = INTERFACES.action(
    'DescribeNetworkInterfaces', 'NetworkInterfaceIds', NOTHING_IS_MANAGED
)
