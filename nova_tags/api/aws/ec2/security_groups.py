"""DescribeSecurityGroups."""

import collections
from collections.abc import Iterable, Iterator

from nova_tags import policy
from nova_tags.api.aws import arns, faults
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import fields, finder
from nova_tags.api.aws.ec2.arguments import FILTERS_AND_PAGES
from nova_tags.api.aws.ec2.fields import Field, Item
from nova_tags.model import errors, ids
from nova_tags.model.records import ApiRecord
from nova_tags.providers.caller import Caller
from nova_tags.providers.neutron import SECURITY_GROUP
from nova_tags.service import Service

_PROTOCOLS = {
    None: '-1',
    '0': '-1',
    'any': '-1',
    '1': 'icmp',
    '6': 'tcp',
    '17': 'udp',
    '58': 'icmpv6',
    'ipv6-icmp': 'icmpv6',
}
_ANYWHERE = {'IPv4': '0.0.0.0/0', 'IPv6': '::/0'}
_SOURCES = ('IpRanges', 'Ipv6Ranges', 'UserIdGroupPairs', 'PrefixListIds')


def describe_security_groups(
    service: Service, caller: Caller, arguments: Arguments
) -> Result:
    if names := arguments.get('GroupNames'):
        named = [
            group
            for group in SECURITY_GROUP.list_resources(caller, None)
            if group.name in names
        ]
        if missing := set(names) - {group.name for group in named}:
            raise faults.Fault(
                'InvalidGroup.NotFound',
                f'The security group {errors.quoted(min(missing))} does not exist',
            )
        # Another project's share must not slip in beside one's own of that name.
        own = {group.name for group in named if not group.shared}
        uuids = [
            group.id for group in named if not (group.shared and group.name in own)
        ]
        arguments = {**arguments, 'GroupIds': [*arguments.get('GroupIds', []), *uuids]}
    found, token = _GROUPS.find(service, caller, arguments, 'GroupIds')
    return {'SecurityGroups': found, 'NextToken': token}


def _groups(caller: Caller, groups: list[ApiRecord]) -> Iterator[Item]:
    remotes = {
        rule['remote_group_id']
        for group in groups
        for rule in group['security_group_rules']
    }
    known = {group['id']: group for group in groups}
    known |= SECURITY_GROUP.items(caller, remotes - {None, *known})
    for group in groups:
        rules = collections.defaultdict(list)
        for group_rule in group['security_group_rules']:
            rules[group_rule['direction']].append(group_rule)
        yield {
            'GroupId': SECURITY_GROUP.ec2_id(group['id']),
            'GroupName': group['name'],
            'SecurityGroupArn': arns.of(
                caller, SECURITY_GROUP, group['id'], group['project_id']
            ),
            'OwnerId': group['project_id'],
            'Description': group['description'],
            'IpPermissions': _permissions(rules['ingress'], known),
            'IpPermissionsEgress': _permissions(rules['egress'], known),
        }


def _permissions(rules: Iterable[ApiRecord], groups: dict[str, Item]) -> list[Item]:
    """AWS has one entry for a protocol and its ports, with all of their sources."""
    found: dict[tuple[object, ...], Item] = {}
    for rule in sorted(rules, key=lambda entry: entry['id']):
        ports = _ports(rule)
        entry = found.setdefault(
            tuple(ports.values()), {**ports, **{name: [] for name in _SOURCES}}
        )
        name, source = _source(rule, groups)
        source['Description'] = rule.get('description') or None
        # Neutron has a rule for each version of IP where AWS names a group once.
        if source not in entry[name]:
            entry[name].append(source)
    return list(found.values())


def _ports(rule: ApiRecord) -> Item:
    protocol: str = _PROTOCOLS.get(rule['protocol']) or rule['protocol']
    if protocol == 'icmp' and rule['ethertype'] == 'IPv6':
        protocol = 'icmpv6'
    low, high = rule['port_range_min'], rule['port_range_max']
    if protocol.startswith('icmp'):
        low, high = (-1 if bound is None else bound for bound in (low, high))
    elif protocol in ('tcp', 'udp') and low is None:
        low, high = 0, 65535
    return {'IpProtocol': protocol, 'FromPort': low, 'ToPort': high}


def _source(rule: ApiRecord, groups: dict[str, Item]) -> tuple[str, Item]:
    if uuid := rule['remote_group_id']:
        group = groups.get(uuid, {})
        return 'UserIdGroupPairs', {
            'GroupId': SECURITY_GROUP.ec2_id(uuid),
            'GroupName': group.get('name'),
            'UserId': group.get('project_id'),
        }
    if uuid := rule.get('remote_address_group_id'):
        return 'PrefixListIds', {'PrefixListId': ids.ec2_id('pl', uuid)}
    cidr = rule['remote_ip_prefix'] or _ANYWHERE[rule['ethertype']]
    if rule['ethertype'] == 'IPv6':
        return 'Ipv6Ranges', {'CidrIpv6': cidr}
    return 'IpRanges', {'CidrIp': cidr}


_PERMISSION_FIELDS = {
    'cidr': Field('IpRanges[].CidrIp'),
    'from-port': Field('FromPort'),
    'group-id': Field('UserIdGroupPairs[].GroupId', SECURITY_GROUP),
    'group-name': Field('UserIdGroupPairs[].GroupName'),
    'ipv6-cidr': Field('Ipv6Ranges[].CidrIpv6'),
    'prefix-list-id': Field('PrefixListIds[].PrefixListId'),
    'protocol': Field('IpProtocol'),
    'to-port': Field('ToPort'),
    'user-id': Field('UserIdGroupPairs[].UserId'),
}
_GROUPS = finder.Finder(
    SECURITY_GROUP,
    finder.remote_loader(
        SECURITY_GROUP.with_fields('description', 'security_group_rules'), _groups
    ),
    {
        'description': Field('Description'),
        'group-id': Field('GroupId', SECURITY_GROUP),
        'group-name': Field('GroupName'),
        'owner-id': Field('OwnerId'),
        **fields.within('ip-permission.', 'IpPermissions[].', _PERMISSION_FIELDS),
        **fields.within(
            'egress.ip-permission.', 'IpPermissionsEgress[].', _PERMISSION_FIELDS
        ),
    },
    id_filter='group-id',
    malformed_code='InvalidGroupId.Malformed',
)
DESCRIBE_SECURITY_GROUPS = Action(
    'DescribeSecurityGroups',
    describe_security_groups,
    [policy.READ],
    [*FILTERS_AND_PAGES, 'GroupIds', 'GroupNames'],
)
