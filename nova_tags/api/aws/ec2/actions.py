"""Every action of EC2's that is served."""

from nova_tags.api.aws.action import by_name
from nova_tags.api.aws.ec2 import (
    attributes,
    images,
    instance_types,
    instances,
    interfaces,
    lifecycle,
    metadata_options,
    networks,
    regions,
    routing,
    security_groups,
    snapshots,
    tags,
    volumes,
)

ACTIONS = by_name(
    tags.CREATE_TAGS,
    tags.DELETE_TAGS,
    tags.DESCRIBE_TAGS,
    images.DESCRIBE_IMAGES,
    instances.DESCRIBE_INSTANCES,
    instances.DESCRIBE_INSTANCE_STATUS,
    instance_types.DESCRIBE_INSTANCE_TYPES,
    interfaces.DESCRIBE_NETWORK_INTERFACES,
    metadata_options.MODIFY,
    networks.DESCRIBE_SUBNETS,
    networks.DESCRIBE_VPCS,
    regions.DESCRIBE_AVAILABILITY_ZONES,
    regions.DESCRIBE_REGIONS,
    routing.DESCRIBE_ADDRESSES,
    routing.DESCRIBE_ROUTE_TABLES,
    security_groups.DESCRIBE_SECURITY_GROUPS,
    volumes.DESCRIBE_SNAPSHOTS,
    volumes.DESCRIBE_VOLUMES,
    *attributes.ACTIONS,
    *lifecycle.ACTIONS,
    *snapshots.ACTIONS,
)
