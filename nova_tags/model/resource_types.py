"""The registry of resource types.

A new type is declared here, and gets a provider in ``nova_tags/providers``. The APIs,
the jobs, the command line and Horizon all read these declarations.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from nova_tags.model import errors, ids
from nova_tags.model.records import ResourceKey, Tag

NOVA, CINDER = 'Nova', 'Cinder'


class HorizonTab(NamedTuple):
    """The Tags tab on the resource's own page."""

    # In nova_tags.dashboard.tabs. Operators' copies of the enabled files hold it.
    class_name: str
    # The page's argument that holds the resource, or its id.
    argument: str
    # The tab groups, below openstack_dashboard.dashboards.project and .admin.
    project_group: str
    admin_group: str | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class ResourceType:
    # EC2's name, which the APIs and the tag database use.
    name: str
    prefix: str
    # As in the EC2 error codes InvalidInstanceID.NotFound and .Malformed.
    error_code: str
    _: dataclasses.KW_ONLY
    # OpenStack's name, as Horizon shows it.
    label: str
    # OpenStack's name within a sentence, if that is not the label in lower case.
    noun: str = ''
    # Further names that the command line takes.
    aliases: Sequence[str] = ()
    # Further prefixes of the 8-digit ids that ec2-api gave out.
    old_prefixes: Sequence[str] = ()
    # AWS's words for one unknown id and, where AWS names several, for several.
    not_found: str | None = None
    several_not_found: str | None = None
    has_account_in_arn: bool = True
    # The type that its resources inherit tags from.
    parent: str | None = None
    # The service in which a filter of ours sees its resources being created.
    creation_filter: str | None = None
    # The name of its page's URL, below either of Horizon's dashboards.
    horizon_route: str | None = None
    horizon_tab: HorizonTab | None = None

    def ec2_id(self, resource_uuid: str) -> str:
        return ids.ec2_id(self.prefix, resource_uuid)


INSTANCE = ResourceType(
    'instance',
    'i',
    'InvalidInstanceID',
    label='Instance',
    noun='server',
    creation_filter=NOVA,
    aliases=['server'],
    not_found="The instance ID '{}' does not exist",
    several_not_found="The instance IDs '{}' do not exist",
    horizon_route='instances:detail',
    horizon_tab=HorizonTab(
        'InstanceTab',
        'instance',
        'instances.tabs.InstanceDetailTabs',
        'instances.tabs.AdminInstanceDetailTabs',
    ),
)

# A UUID of no stated type is looked for in this order. Images come last, because
# Glance lets anyone give theirs the UUID of something else.
_DECLARED = [
    INSTANCE,
    ResourceType(
        'volume',
        'vol',
        'InvalidVolume',
        label='Volume',
        parent='instance',
        creation_filter=CINDER,
        not_found="The volume '{}' does not exist.",
        horizon_route='volumes:detail',
        horizon_tab=HorizonTab(
            'VolumeTab',
            'volume',
            'volumes.tabs.VolumeDetailTabs',
            'volumes.tabs.VolumeDetailTabs',
        ),
    ),
    ResourceType(
        'snapshot',
        'snap',
        'InvalidSnapshot',
        label='Volume Snapshot',
        parent='volume',
        creation_filter=CINDER,
        aliases=['volume-snapshot'],
        not_found="The snapshot '{}' does not exist.",
        has_account_in_arn=False,
        horizon_route='snapshots:detail',
        horizon_tab=HorizonTab(
            'SnapshotTab',
            'snapshot',
            'snapshots.tabs.SnapshotDetailTabs',
            'snapshots.tabs.SnapshotDetailsTabs',
        ),
    ),
    ResourceType(
        'backup',
        'bak',
        'InvalidBackup',
        label='Volume Backup',
        parent='volume',
        creation_filter=CINDER,
        aliases=['volume-backup'],
        horizon_route='backups:detail',
        horizon_tab=HorizonTab(
            'BackupTab',
            'backup',
            'backups.tabs.BackupDetailTabs',
            'backups.tabs.AdminBackupDetailTabs',
        ),
    ),
    ResourceType(
        'vpc',
        'vpc',
        'InvalidVpcID',
        label='Network',
        aliases=['network'],
        not_found="The vpc ID '{}' does not exist",
        horizon_route='networks:detail',
        horizon_tab=HorizonTab(
            'NetworkTab',
            'network_id',
            'networks.tabs.NetworkDetailsTabs',
            'networks.views.NetworkDetailsTabs',
        ),
    ),
    ResourceType(
        'subnet',
        'subnet',
        'InvalidSubnetID',
        label='Subnet',
        not_found="The subnet ID '{}' does not exist",
        horizon_route='networks:subnets:detail',
        horizon_tab=HorizonTab(
            'SubnetTab', 'subnet', 'networks.subnets.tabs.SubnetDetailTabs'
        ),
    ),
    ResourceType(
        'security-group',
        'sg',
        'InvalidGroup',
        label='Security Group',
        not_found="The security group '{}' does not exist",
        horizon_route='security_groups:detail',
    ),
    ResourceType(
        'network-interface',
        'eni',
        'InvalidNetworkInterfaceID',
        label='Port',
        parent='instance',
        aliases=['port'],
        not_found="The networkInterface ID '{}' does not exist",
        horizon_route='networks:ports:detail',
        horizon_tab=HorizonTab(
            'PortTab',
            'port',
            'networks.ports.tabs.PortDetailTabs',
            'networks.ports.tabs.PortDetailTabs',
        ),
    ),
    ResourceType(
        'route-table',
        'rtb',
        'InvalidRouteTableID',
        label='Router',
        aliases=['router'],
        not_found="The routeTable ID '{}' does not exist",
        horizon_route='routers:detail',
        horizon_tab=HorizonTab(
            'RouterTab',
            'router',
            'routers.tabs.RouterDetailTabs',
            'routers.tabs.RouterDetailTabs',
        ),
    ),
    ResourceType(
        'elastic-ip',
        'eipalloc',
        'InvalidAllocationID',
        label='Floating IP',
        parent='instance',
        noun='floating IP',
        aliases=['floating-ip', 'floatingip'],
        not_found="The allocation ID '{}' does not exist",
    ),
    ResourceType(
        'image',
        'ami',
        'InvalidAMIID',
        label='Image',
        old_prefixes=['aki', 'ari'],
        not_found="The image id '[{}]' does not exist",
        several_not_found="The image ids '[{}]' do not exist",
        has_account_in_arn=False,
        horizon_route='images:images:detail',
    ),
]

TYPES = {resource_type.name: resource_type for resource_type in _DECLARED}
BY_PREFIX = {
    prefix: resource_type
    for resource_type in _DECLARED
    for prefix in (resource_type.prefix, *resource_type.old_prefixes)
}


def get(name: str) -> ResourceType:
    try:
        return TYPES[name]
    except KeyError:
        raise errors.InvalidInput(
            f'Unknown resource type {errors.quoted(name)}. Use: {", ".join(TYPES)}'
        ) from None


def ec2_id(resource: ResourceKey | Tag) -> str:
    return TYPES[resource.resource_type].ec2_id(resource.resource_id)


def noun(type_name: str) -> str:
    """Return OpenStack's word for a type. A newer server's type keeps its name."""
    declared = TYPES.get(type_name)
    return (declared.noun or declared.label.lower()) if declared else type_name


def guardable() -> list[str]:
    """Return the types that guards hold for: only Nova and Cinder have our filters."""
    return [*created_in(NOVA), *created_in(CINDER)]


def describe(type_name: str, resource_id: str, name: str | None) -> str:
    """Name a resource for OpenStack's users, as in "the server 'web'"."""
    return f'the {noun(type_name)} {errors.quoted(name) if name else resource_id}'


def ancestors(type_name: str) -> list[str]:
    """Return the type's parent, that parent's parent, and so on."""
    parent = TYPES[type_name].parent if type_name in TYPES else None
    return [parent, *ancestors(parent)] if parent else []


def children() -> list[str]:
    """Return the types that inherit, each after its own parent."""
    return sorted(filter(ancestors, TYPES), key=lambda name: len(ancestors(name)))


def created_in(service: str | None) -> list[str]:
    return [name for name in TYPES if TYPES[name].creation_filter == service]
