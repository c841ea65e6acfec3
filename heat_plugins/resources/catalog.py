"""The stock types that each feature takes the place of."""

import collections
import functools
from typing import Any

from heat.engine.resources.aws.autoscaling import autoscaling_group as aws_group
from heat.engine.resources.aws.autoscaling import scaling_policy as aws_policy
from heat.engine.resources.openstack.heat import (
    autoscaling_group,
    instance_group,
    resource_chain,
    resource_group,
    scaling_policy,
)

from heat_plugins import conf
from heat_plugins.engine import schemas
from heat_plugins.resources import (
    alarms,
    group_holders,
    group_references,
    group_tags,
    iam,
    instance,
    load_balancer,
    native_networking,
    networking,
    neutron,
    resource_groups,
    scaling_groups,
    scaling_policies,
    server,
    volumes,
    wait_conditions,
)
from heat_plugins.tagging import nested

AWS_POLICY = 'AWS::AutoScaling::ScalingPolicy'
NATIVE_POLICY = 'OS::Heat::ScalingPolicy'
AWS_GROUP = 'AWS::AutoScaling::AutoScalingGroup'
INSTANCE = 'AWS::EC2::Instance'
INSTANCE_GROUP = 'OS::Heat::InstanceGroup'
NATIVE_GROUP = 'OS::Heat::AutoScalingGroup'
RESOURCE_CHAIN = 'OS::Heat::ResourceChain'
RESOURCE_GROUP = 'OS::Heat::ResourceGroup'

_OF_INSTANCES = (
    scaling_groups.TagsMembers,
    group_tags.JudgedWhenEmpty,
    group_tags.TellsItsName,
)
# By feature, what it adds to each type. The first feature's methods run first.
_PARTS: dict[str, dict[str, tuple[type, ...]]] = {
    'tags': {
        AWS_GROUP: (*_OF_INSTANCES, nested.ScalesDespiteTags),
        AWS_POLICY: (nested.RecoversItsGroup,),
        NATIVE_POLICY: (nested.RecoversItsGroup,),
        INSTANCE: (instance.TaggedInstance,),
        INSTANCE_GROUP: _OF_INSTANCES,
        NATIVE_GROUP: (
            group_tags.TagsAllBelow,
            group_tags.JudgedWhenEmpty,
            group_tags.TellsItsNativeName,
            nested.ScalesDespiteTags,
        ),
        RESOURCE_CHAIN: (nested.KeepsMembers,),
        RESOURCE_GROUP: (group_tags.TagsAllBelow, nested.KeepsMembers),
        'AWS::EC2::EIP': (networking.ElasticIp,),
        'AWS::EC2::InternetGateway': (networking.InternetGateway,),
        'AWS::EC2::NetworkInterface': (networking.NetworkInterface,),
        'AWS::EC2::RouteTable': (networking.RouteTable,),
        'AWS::EC2::SecurityGroup': (networking.SecurityGroup,),
        'AWS::EC2::Subnet': (networking.Subnet,),
        'AWS::EC2::VPC': (networking.VPC,),
        'AWS::EC2::Volume': (volumes.Volume,),
        'OS::Cinder::Volume': (volumes.CinderVolume,),
        'OS::Neutron::FloatingIP': (native_networking.FloatingIP,),
        'OS::Neutron::Net': (native_networking.Net,),
        'OS::Neutron::Port': (native_networking.Port,),
        'OS::Neutron::Router': (native_networking.Router,),
        'OS::Neutron::SecurityGroup': (native_networking.SecurityGroup,),
        'OS::Neutron::Subnet': (native_networking.Subnet,),
        'OS::Nova::Server': (server.Server,),
    },
    'zones': {
        AWS_GROUP: (scaling_groups.SpreadsMembers,),
        INSTANCE: (instance.PlacedInstance,),
        INSTANCE_GROUP: (scaling_groups.SpreadsMembers,),
    },
    'index': {
        NATIVE_GROUP: (group_holders.ScalingGroup,),
        RESOURCE_CHAIN: (group_holders.ResourceChain,),
        RESOURCE_GROUP: (resource_groups.ResourceGroup,),
    },
    'references': {
        AWS_GROUP: (group_references.ReachesOtherStacks,),
        INSTANCE_GROUP: (group_references.ReachesOtherStacks,),
        AWS_POLICY: (scaling_policies.AWSScalingPolicy,),
        'AWS::CloudFormation::WaitCondition': (wait_conditions.AWSWaitCondition,),
        'AWS::ElasticLoadBalancing::LoadBalancer': (load_balancer.LoadBalancer,),
        'AWS::IAM::AccessKey': (iam.AccessKey,),
        'AWS::IAM::User': (iam.User,),
        'OS::Heat::AccessPolicy': (iam.AccessPolicy,),
        NATIVE_POLICY: (scaling_policies.ScalingPolicy,),
        'OS::Heat::WaitCondition': (wait_conditions.WaitCondition,),
        'OS::Neutron::FloatingIP': (neutron.FloatingIP,),
        'OS::Neutron::FloatingIPAssociation': (neutron.FloatingIPAssociation,),
        'OS::Neutron::Port': (neutron.Port,),
        'OS::Neutron::Router': (neutron.Router,),
        'OS::Neutron::RouterGateway': (neutron.RouterGateway,),
        **{name: (each,) for name, each in alarms.resource_mapping().items()},
    },
}
# What goes below parts that do not derive from the stock class themselves.
_BASES: dict[str, tuple[type, ...]] = {
    AWS_GROUP: (scaling_groups.ReportsFailedScaling, aws_group.AutoScalingGroup),
    AWS_POLICY: (aws_policy.AWSScalingPolicy,),
    NATIVE_POLICY: (scaling_policy.AutoScalingPolicy,),
    INSTANCE_GROUP: (instance_group.InstanceGroup,),
    NATIVE_GROUP: (
        scaling_groups.ReportsFailedScaling,
        autoscaling_group.AutoScalingResourceGroup,
    ),
    RESOURCE_CHAIN: (resource_chain.ResourceChain,),
    RESOURCE_GROUP: (resource_group.ResourceGroup,),
}


def resource_mapping() -> dict[str, type]:
    parts: dict[str, tuple[type, ...]] = collections.defaultdict(tuple)
    for feature, by_type in _PARTS.items():
        if feature in conf.settings.features:
            for name, more in by_type.items():
                parts[name] += more
    return {name: _joined(*each, *_BASES.get(name, ())) for name, each in parts.items()}


@functools.cache
def _joined(*parts: Any) -> type:
    """Cached, since Heat replaces a resource whose class is another object."""
    if len(parts) == 1:
        return parts[0]
    base = parts[-1]
    members = {
        '__doc__': base.__doc__,
        'properties_schema': base.properties_schema | _own(parts, 'properties_schema'),
        'attributes_schema': schemas.Attributes(
            base.attributes_schema, _own(parts[:-1], 'attributes_schema')
        ),
    }
    return type(base.__name__, parts, members)


def _own(parts: tuple[type, ...], schema: str) -> dict[str, Any]:
    return {k: v for p in reversed(parts) for k, v in vars(p).get(schema, {}).items()}
