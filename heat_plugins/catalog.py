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
    automatic_tags,
    group_parents,
    group_references,
    group_tags,
    group_zones,
    iam,
    instance,
    internet_gateway,
    load_balancer,
    neutron,
    remote_stack,
    resource_groups,
    scaling_groups,
    scaling_policies,
    wait_conditions,
)
from heat_plugins.resources.tagged_types import TAGGED_TYPES
from heat_plugins.tagging.mixin import TagsMixin
from nova_tags.model import heat

AWS_POLICY = 'AWS::AutoScaling::ScalingPolicy'
NATIVE_POLICY = 'OS::Heat::ScalingPolicy'
AWS_GROUP = 'AWS::AutoScaling::AutoScalingGroup'
INSTANCE = 'AWS::EC2::Instance'
INSTANCE_GROUP = 'OS::Heat::InstanceGroup'
NATIVE_GROUP = 'OS::Heat::AutoScalingGroup'
RESOURCE_CHAIN = 'OS::Heat::ResourceChain'
RESOURCE_GROUP = 'OS::Heat::ResourceGroup'

# The class that each feature adds to each type. The first feature's methods run first.
_FEATURES: dict[str, dict[str, type]] = {
    'tags': {
        **dict.fromkeys(TAGGED_TYPES, TagsMixin),
        AWS_GROUP: group_tags.InstanceGroupTags,
        AWS_POLICY: scaling_policies.ResetOldFailures,
        INSTANCE_GROUP: group_tags.InstanceGroupTags,
        NATIVE_GROUP: group_tags.NativeScalingGroupTags,
        NATIVE_POLICY: scaling_policies.ResetOldFailures,
        RESOURCE_CHAIN: group_tags.GroupTags,
        RESOURCE_GROUP: group_tags.NativeGroupTags,
        'AWS::EC2::InternetGateway': internet_gateway.InternetGateway,
        'OS::Heat::Stack': remote_stack.RemoteStack,
        heat.AUTOMATIC_TAGS_TYPE: automatic_tags.AutomaticTags,
    },
    'zones': {
        AWS_GROUP: group_zones.GroupZones,
        INSTANCE: instance.Instance,
        INSTANCE_GROUP: group_zones.GroupZones,
    },
    'index': {
        NATIVE_GROUP: group_parents.ScalingGroup,
        RESOURCE_CHAIN: group_parents.ResourceChain,
        RESOURCE_GROUP: resource_groups.ResourceGroup,
    },
    'references': {
        AWS_GROUP: group_references.GroupReferences,
        INSTANCE_GROUP: group_references.GroupReferences,
        AWS_POLICY: scaling_policies.GroupReference,
        NATIVE_POLICY: scaling_policies.GroupReference,
        'AWS::CloudFormation::WaitCondition': wait_conditions.AWSWaitCondition,
        'AWS::ElasticLoadBalancing::LoadBalancer': load_balancer.LoadBalancer,
        'AWS::IAM::AccessKey': iam.AccessKey,
        'AWS::IAM::User': iam.User,
        'OS::Heat::AccessPolicy': iam.AccessPolicy,
        'OS::Heat::WaitCondition': wait_conditions.WaitCondition,
        'OS::Neutron::FloatingIP': neutron.FloatingIP,
        'OS::Neutron::FloatingIPAssociation': neutron.FloatingIPAssociation,
        'OS::Neutron::Port': neutron.Port,
        'OS::Neutron::Router': neutron.Router,
        'OS::Neutron::RouterGateway': neutron.RouterGateway,
        **alarms.resource_mapping(),
    },
}
# The classes that go below the features' mixins.
_BASES: dict[str, tuple[type, ...]] = {
    **{name: (row.base_class,) for name, row in TAGGED_TYPES.items()},
    AWS_GROUP: (scaling_groups.ReportFailedScaling, aws_group.AutoScalingGroup),
    AWS_POLICY: (aws_policy.AWSScalingPolicy,),
    INSTANCE_GROUP: (instance_group.InstanceGroup,),
    NATIVE_GROUP: (
        scaling_groups.ReportFailedScaling,
        autoscaling_group.AutoScalingResourceGroup,
    ),
    NATIVE_POLICY: (scaling_policy.AutoScalingPolicy,),
    RESOURCE_CHAIN: (resource_chain.ResourceChain,),
    RESOURCE_GROUP: (resource_group.ResourceGroup,),
}


def resource_mapping() -> dict[str, type]:
    added = collections.defaultdict(list)
    for feature, by_type in _FEATURES.items():
        if conf.has_feature(feature):
            for name, feature_class in by_type.items():
                added[name].append(feature_class)
    return {
        name: _join(name, *dict.fromkeys([*classes, *_BASES.get(name, ())]))
        for name, classes in added.items()
    }


@functools.cache
def _join(name: str, *classes: Any) -> type:
    """Cached, since Heat replaces a resource whose class is another object."""
    *mixins, base = classes
    if not mixins:
        return base
    members = {
        '__doc__': base.__doc__,
        'properties_schema': base.properties_schema | _own(mixins, 'properties_schema'),
        'attributes_schema': schemas.Attributes(
            base.attributes_schema, _own(mixins, 'attributes_schema')
        ),
    }
    if TagsMixin in mixins:
        members['tagged_type'] = TAGGED_TYPES[name]
        members['properties_schema'] |= TAGGED_TYPES[name].added_properties
    return type(base.__name__, classes, members)


def _own(mixins: list[type], schema_name: str) -> dict[str, Any]:
    """Merge the schemas that the mixins declare themselves."""
    merged: dict[str, Any] = {}
    for mixin in reversed(mixins):
        merged |= vars(mixin).get(schema_name, {})
    return merged
