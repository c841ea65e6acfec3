"""Every type that takes tags. To add one, add an entry to ``TYPES``."""

import functools

from nova_tags.backends import remote
from nova_tags.model import errors
from nova_tags.resources import base, remote_type, servers
from nova_tags.resources.caller import Caller
from nova_tags.store.tags import Holder, Tag

OPEN_VISIBILITIES = ('public', 'community')


def _image_is_shared(caller: Caller, image: remote.Item) -> bool:
    if image['visibility'] == 'shared':
        membership = f'/images/{image["id"]}/members/{caller.project_id}'
        return caller.remote.get(remote.GLANCE, membership) is not None
    return image['visibility'] in OPEN_VISIBILITIES


def _is_marked_shared(caller: Caller, item: remote.Item) -> bool:
    # Neutron works out "shared" for the project that asks.
    return bool(item.get('shared') or item.get('router:external'))


def _subnet_is_shared(caller: Caller, subnet: remote.Item) -> bool:
    answer = caller.remote.get(remote.NEUTRON, f'/networks/{subnet["network_id"]}')
    return answer is not None and _is_marked_shared(caller, answer['network'])


_in_cinder = functools.partial(
    remote_type.RemoteType,
    service=remote.CINDER,
    all_projects_query={'all_tenants': 1},
)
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

INSTANCE = servers.ServerType('instance', 'i', 'InvalidInstanceID')
VOLUME = _in_cinder(
    'volume',
    'vol',
    'InvalidVolume',
    path='/volumes/detail',
    owner_field='os-vol-tenant-attr:tenant_id',
)
SNAPSHOT = _in_cinder(
    'snapshot',
    'snap',
    'InvalidSnapshot',
    path='/snapshots/detail',
    owner_field='os-extended-snapshot-attributes:project_id',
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
IMAGE = remote_type.RemoteType(
    'image',
    'ami',
    'InvalidAMIID',
    service=remote.GLANCE,
    path='/images',
    owner_field='owner',
    listings=[
        {'visibility': 'all', 'member_status': 'all', 'os_hidden': hidden}
        for hidden in (False, True)
    ],
    # Glance keeps a UUID in the letter case that its creator chose.
    id_query=lambda uuids: {'id': 'in:' + ','.join([*uuids, *map(str.upper, uuids)])},
    is_shared=_image_is_shared,
)

# A UUID of no stated type is looked for in this order. Images come last, because
# Glance lets anyone give theirs the UUID of something else.
TYPES: dict[str, base.ResourceType] = {
    each.name: each
    for each in (
        INSTANCE,
        VOLUME,
        SNAPSHOT,
        VPC,
        SUBNET,
        SECURITY_GROUP,
        NETWORK_INTERFACE,
        IMAGE,
    )
}
BY_PREFIX = {each.prefix: each for each in TYPES.values()}


def named(name: str) -> base.ResourceType:
    try:
        return TYPES[name]
    except KeyError:
        raise errors.InvalidInput(
            f'Unknown resource type {errors.quoted(name)}. Use: {", ".join(TYPES)}'
        ) from None


def ec2_id(holder: Holder | Tag) -> str:
    return TYPES[holder.resource_type].ec2_id(holder.resource_id)
