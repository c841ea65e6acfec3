"""Facts about Heat's types that the plugin and ``stack preflight`` share."""

import re
from typing import NamedTuple

# The tags property of the AWS types, a list, and of the native types, a map.
AWS_TAGS, NATIVE_TAGS = 'Tags', 'ec2_tags'

# Ceilometer and alarms read keys with this prefix from metadata.
METERING_PREFIX = 'metering.'
# Alarms find a group's members by these keys.
INSTANCE_GROUP_KEYS = ('metering.groupname',)
SCALING_GROUP_KEYS = (*INSTANCE_GROUP_KEYS, 'metering.AutoScalingGroupName')

AUTOMATIC_TAGS_TYPE = 'NovaTags::AutomaticTags'

_METADATA_KEY = re.compile(r'[a-zA-Z0-9_:. -]+')
_MAX_METADATA_VALUE_LENGTH = 255


class TaggableType(NamedTuple):
    # The type's name in the tag API.
    resource_type: str
    tags_property: str


# The Heat types that stand for one taggable resource.
TAGGABLE_TYPES = {
    'AWS::EC2::EIP': TaggableType('elastic-ip', AWS_TAGS),
    'AWS::EC2::Instance': TaggableType('instance', AWS_TAGS),
    'AWS::EC2::NetworkInterface': TaggableType('network-interface', AWS_TAGS),
    'AWS::EC2::RouteTable': TaggableType('route-table', AWS_TAGS),
    'AWS::EC2::SecurityGroup': TaggableType('security-group', AWS_TAGS),
    'AWS::EC2::Subnet': TaggableType('subnet', AWS_TAGS),
    'AWS::EC2::VPC': TaggableType('vpc', AWS_TAGS),
    'AWS::EC2::Volume': TaggableType('volume', AWS_TAGS),
    'OS::Cinder::Volume': TaggableType('volume', NATIVE_TAGS),
    'OS::Glance::WebImage': TaggableType('image', NATIVE_TAGS),
    'OS::Neutron::FloatingIP': TaggableType('elastic-ip', NATIVE_TAGS),
    'OS::Neutron::Net': TaggableType('vpc', NATIVE_TAGS),
    'OS::Neutron::Port': TaggableType('network-interface', NATIVE_TAGS),
    'OS::Neutron::ProviderNet': TaggableType('vpc', NATIVE_TAGS),
    'OS::Neutron::Router': TaggableType('route-table', NATIVE_TAGS),
    'OS::Neutron::SecurityGroup': TaggableType('security-group', NATIVE_TAGS),
    'OS::Neutron::Subnet': TaggableType('subnet', NATIVE_TAGS),
    'OS::Nova::FloatingIP': TaggableType('elastic-ip', NATIVE_TAGS),
    'OS::Nova::Server': TaggableType('instance', NATIVE_TAGS),
}


def fits_metadata(key: str, value: str) -> bool:
    """Tell whether Nova accepts a tag as a server's metadata."""
    is_short = len(value) <= _MAX_METADATA_VALUE_LENGTH
    return is_short and bool(_METADATA_KEY.fullmatch(key))


def is_unfit_metering_tag(key: str, value: str) -> bool:
    """Tell whether a tag needs a copy in metadata that Nova would refuse."""
    return key.startswith(METERING_PREFIX) and not fits_metadata(key, value)


class StackTag(NamedTuple):
    key: str
    value: str


def parse_stack_tag(label: str) -> StackTag | None:
    """Read a stack's tag ``key=value``. Return None for a plain label."""
    key, equals, value = label.partition('=')
    # Spaces go, since people type "--tags 'a=1, b=2'".
    return StackTag(key.strip(), value.strip()) if equals and key.strip() else None
