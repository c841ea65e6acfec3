"""Every type that takes tags."""

from nova_tags.model import errors
from nova_tags.model.records import Holder, Tag
from nova_tags.resources import base, cinder, glance, neutron, servers

# A UUID of no stated type is looked for in this order. Images come last, because
# Glance lets anyone give theirs the UUID of something else.
TYPES: dict[str, base.ResourceType] = {
    each.name: each
    for each in (
        servers.INSTANCE,
        cinder.VOLUME,
        cinder.SNAPSHOT,
        neutron.VPC,
        neutron.SUBNET,
        neutron.SECURITY_GROUP,
        neutron.NETWORK_INTERFACE,
        neutron.ROUTE_TABLE,
        neutron.ELASTIC_IP,
        glance.IMAGE,
    )
}
BY_PREFIX = {
    prefix: each
    for each in TYPES.values()
    for prefix in (each.prefix, *each.old_prefixes)
}


def named(name: str) -> base.ResourceType:
    try:
        return TYPES[name]
    except KeyError:
        raise errors.InvalidInput(
            f'Unknown resource type {errors.quoted(name)}. Use: {", ".join(TYPES)}'
        ) from None


def ec2_id(holder: Holder | Tag) -> str:
    return TYPES[holder.resource_type].ec2_id(holder.resource_id)
