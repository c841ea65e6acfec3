"""What the plugin adds to Heat's types, for the plugin and ``stack preflight``.

The plugin's schemas need Heat's own classes, so a unit test compares them with these
tables.
"""

from typing import NamedTuple

INSTANCE = 'AWS::EC2::Instance'
SERVER = 'OS::Nova::Server'
AWS_VOLUME = 'AWS::EC2::Volume'
INTERNET_GATEWAY = 'AWS::EC2::InternetGateway'
AWS_GROUP = 'AWS::AutoScaling::AutoScalingGroup'
INSTANCE_GROUP = 'OS::Heat::InstanceGroup'
NATIVE_GROUP = 'OS::Heat::AutoScalingGroup'
RESOURCE_GROUP = 'OS::Heat::ResourceGroup'
RESOURCE_CHAIN = 'OS::Heat::ResourceChain'
AWS_POLICY = 'AWS::AutoScaling::ScalingPolicy'
NATIVE_POLICY = 'OS::Heat::ScalingPolicy'
AUTOMATIC_TAGS_TYPE = 'NovaTags::AutomaticTags'

# The groups whose members are instances, and all the types that have members.
INSTANCE_GROUPS = (AWS_GROUP, INSTANCE_GROUP)
GROUPS = (*INSTANCE_GROUPS, NATIVE_GROUP, RESOURCE_GROUP, RESOURCE_CHAIN)

# The tags property of the AWS types, a list, and of the native types, a map.
AWS_TAGS, NATIVE_TAGS = 'Tags', 'ec2_tags'
# The fields of an entry in the list.
KEY, VALUE, PROPAGATE_AT_LAUNCH = 'Key', 'Value', 'PropagateAtLaunch'
# The properties that give a server's own tags to its volumes.
AWS_PROPAGATION = 'PropagateTagsToVolumeOnCreation'
NATIVE_PROPAGATION = 'propagate_ec2_tags_to_volumes'
# The properties that let a guest read its tags.
AWS_GUEST_ACCESS, NATIVE_GUEST_ACCESS = 'MetadataOptions', 'ec2_tags_guest_access'

ARN = 'Arn'
AWS_GROUP_NAME, NATIVE_GROUP_NAME = 'GroupName', 'group_name'


class TaggableType(NamedTuple):
    # The type's name in the tag API.
    resource_type: str
    tags_property: str


# The Heat types that stand for one taggable resource.
TAGGABLE_TYPES = {
    'AWS::EC2::EIP': TaggableType('elastic-ip', AWS_TAGS),
    INSTANCE: TaggableType('instance', AWS_TAGS),
    'AWS::EC2::NetworkInterface': TaggableType('network-interface', AWS_TAGS),
    'AWS::EC2::RouteTable': TaggableType('route-table', AWS_TAGS),
    'AWS::EC2::SecurityGroup': TaggableType('security-group', AWS_TAGS),
    'AWS::EC2::Subnet': TaggableType('subnet', AWS_TAGS),
    'AWS::EC2::VPC': TaggableType('vpc', AWS_TAGS),
    AWS_VOLUME: TaggableType('volume', AWS_TAGS),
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
    SERVER: TaggableType('instance', NATIVE_TAGS),
}

# The types whose Tags stock Heat implements.
TYPES_WITH_STOCK_TAGS = (INSTANCE, AWS_VOLUME, *INSTANCE_GROUPS)
# The types for which stock Heat accepts Tags, but no entry in the list.
TYPES_WITH_EMPTY_STOCK_TAGS = (
    INTERNET_GATEWAY,
    'AWS::EC2::NetworkInterface',
    'AWS::EC2::RouteTable',
    'AWS::EC2::Subnet',
    'AWS::EC2::VPC',
)
# The types whose metering tags are copied to their metadata.
TYPES_WITH_METADATA_COPIES = (INSTANCE, AWS_VOLUME, SERVER)

# Besides the tags property of each taggable type.
_OTHER_ADDED_PROPERTIES = {
    INSTANCE: (AWS_PROPAGATION, AWS_GUEST_ACCESS),
    INTERNET_GATEWAY: (AWS_TAGS,),
    NATIVE_GROUP: (NATIVE_TAGS,),
    RESOURCE_GROUP: (NATIVE_TAGS,),
    SERVER: (NATIVE_PROPAGATION, NATIVE_GUEST_ACCESS),
}
ADDED_ATTRIBUTES = {
    AWS_GROUP: (AWS_GROUP_NAME,),
    INSTANCE_GROUP: (AWS_GROUP_NAME,),
    NATIVE_GROUP: (NATIVE_GROUP_NAME,),
    'AWS::ElasticLoadBalancing::LoadBalancer': (ARN,),
    'OS::Heat::AccessPolicy': (ARN,),
}
# The properties in which stock Heat finds only resources of the same stack.
CROSS_STACK_REFERENCES = {
    AWS_GROUP: ('LaunchConfigurationName', 'LoadBalancerNames'),
    INSTANCE_GROUP: ('LaunchConfigurationName', 'LoadBalancerNames'),
    AWS_POLICY: ('AutoScalingGroupName',),
    NATIVE_POLICY: ('auto_scaling_group_id',),
    'AWS::CloudFormation::WaitCondition': ('Handle',),
    'AWS::IAM::AccessKey': ('UserName',),
    'AWS::IAM::User': ('Policies',),
    'OS::Heat::WaitCondition': ('handle',),
}
# The tags that a group adds to its members, by which alarms find them.
METERING_KEYS = {
    AWS_GROUP: ('metering.groupname', 'metering.AutoScalingGroupName'),
    INSTANCE_GROUP: ('metering.groupname',),
}


def added_properties(type_name: str) -> list[str]:
    """Return the properties of a type that stock Heat lacks."""
    names = list(_OTHER_ADDED_PROPERTIES.get(type_name, ()))
    if type_name in TAGGABLE_TYPES and type_name not in TYPES_WITH_STOCK_TAGS:
        names.append(TAGGABLE_TYPES[type_name].tags_property)
    return names
