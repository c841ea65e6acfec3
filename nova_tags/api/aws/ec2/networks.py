"""DescribeVpcs and DescribeSubnets."""

import collections
from collections.abc import Iterable, Iterator

from nova_tags.api.aws import arns
from nova_tags.api.aws.ec2 import fields, finder
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import ids
from nova_tags.model.records import ApiRecord
from nova_tags.providers.caller import Caller
from nova_tags.providers.neutron import SUBNET, VPC

_NETWORKS = VPC.with_fields('status', 'subnets', 'dns_domain')
SUBNETS_WITH_RANGES = SUBNET.with_fields(
    'cidr', 'ip_version', 'created_at', 'enable_dhcp'
)
_ASSOCIATED = {'State': 'associated'}


def _blocks(subnets: Iterable[ApiRecord], owner: str, version: int) -> list[Item]:
    name = 'CidrBlock' if version == 4 else 'Ipv6CidrBlock'
    return [
        {
            'AssociationId': ids.ec2_id(f'{owner}-cidr-assoc', subnet['id']),
            name: subnet['cidr'],
            f'{name}State': _ASSOCIATED,
        }
        for subnet in subnets
        if subnet['ip_version'] == version
    ]


def _vpcs(caller: Caller, networks: list[ApiRecord]) -> Iterator[Item]:
    """A network has no range of its own, so it shows those of its subnets."""
    found = SUBNETS_WITH_RANGES.items(
        caller, {subnet_id for network in networks for subnet_id in network['subnets']}
    )
    by_network = collections.defaultdict(list)
    for subnet in sorted(
        found.values(), key=lambda item: (item.get('created_at'), item['cidr'])
    ):
        by_network[subnet['network_id']].append(subnet)
    for network in networks:
        subnets = by_network[network['id']]
        blocks = _blocks(subnets, 'vpc', 4)
        yield {
            'VpcId': VPC.ec2_id(network['id']),
            'OwnerId': network['project_id'],
            'State': 'pending' if network['status'] == 'BUILD' else 'available',
            'CidrBlock': blocks[0]['CidrBlock'] if blocks else None,
            'CidrBlockAssociationSet': blocks,
            'Ipv6CidrBlockAssociationSet': _blocks(subnets, 'vpc', 6) or None,
            'InstanceTenancy': 'default',
            'IsDefault': False,
            # For DescribeVpcAttribute.
            'EnableDnsSupport': any(subnet['enable_dhcp'] for subnet in subnets),
            'EnableDnsHostnames': bool(network.get('dns_domain')),
        }


def _subnets(caller: Caller, subnets: list[ApiRecord]) -> Iterator[Item]:
    for subnet in subnets:
        is_version_6 = subnet['ip_version'] == 6
        yield {
            'SubnetId': SUBNET.ec2_id(subnet['id']),
            'SubnetArn': arns.of(caller, SUBNET, subnet['id'], subnet['project_id']),
            'VpcId': VPC.ec2_id(subnet['network_id']),
            'OwnerId': subnet['project_id'],
            'State': 'available',
            'CidrBlock': None if is_version_6 else subnet['cidr'],
            'Ipv6CidrBlockAssociationSet': _blocks([subnet], 'subnet', 6),
            'Ipv6Native': is_version_6,
            'AssignIpv6AddressOnCreation': is_version_6,
            'DefaultForAz': False,
            'MapPublicIpOnLaunch': False,
        }


_IPV6_FIELDS = fields.within(
    'ipv6-cidr-block-association.',
    'Ipv6CidrBlockAssociationSet[].',
    {
        'association-id': Field('AssociationId'),
        'ipv6-cidr-block': Field('Ipv6CidrBlock'),
        'state': Field('Ipv6CidrBlockState.State'),
    },
)
_COMMON_FIELDS = {
    **_IPV6_FIELDS,
    # AWS still takes its old spellings, and Terraform sends them.
    **dict.fromkeys(['cidr', 'cidr-block', 'cidrBlock'], Field('CidrBlock')),
    'owner-id': Field('OwnerId'),
    'state': Field('State'),
    'vpc-id': Field('VpcId', VPC),
}
VPCS = finder.Finder(
    VPC,
    finder.remote_loader(_NETWORKS, _vpcs),
    {
        **_COMMON_FIELDS,
        **fields.within(
            'cidr-block-association.',
            'CidrBlockAssociationSet[].',
            {
                'association-id': Field('AssociationId'),
                'cidr-block': Field('CidrBlock'),
                'state': Field('CidrBlockState.State'),
            },
        ),
        **dict.fromkeys(['is-default', 'isDefault'], Field('IsDefault')),
    },
)
_SUBNETS = finder.Finder(
    SUBNET,
    finder.remote_loader(SUBNETS_WITH_RANGES, _subnets),
    {
        **_COMMON_FIELDS,
        **dict.fromkeys(['default-for-az', 'defaultForAz'], Field('DefaultForAz')),
        'ipv6-native': Field('Ipv6Native'),
        'map-public-ip-on-launch': Field('MapPublicIpOnLaunch'),
        'subnet-arn': Field('SubnetArn'),
        'subnet-id': Field('SubnetId', SUBNET),
    },
)
DESCRIBE_VPCS = VPCS.action('DescribeVpcs', 'VpcIds')
DESCRIBE_SUBNETS = _SUBNETS.action('DescribeSubnets', 'SubnetIds')
