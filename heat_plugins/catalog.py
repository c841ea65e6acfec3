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

# The class that each feature adds to each type. The first feature's methods run first.
_FEATURES: dict[str, dict[str, type]] = {
    'tags': {
        **dict.fromkeys(TAGGED_TYPES, TagsMixin),
        heat.AWS_GROUP: group_tags.InstanceGroupTags,
        heat.AWS_POLICY: scaling_policies.ResetOldFailures,
        heat.INSTANCE_GROUP: group_tags.InstanceGroupTags,
        heat.NATIVE_GROUP: group_tags.NativeScalingGroupTags,
        heat.NATIVE_POLICY: scaling_policies.ResetOldFailures,
        heat.RESOURCE_CHAIN: group_tags.GroupTags,
        heat.RESOURCE_GROUP: group_tags.NativeGroupTags,
        heat.INTERNET_GATEWAY: internet_gateway.InternetGateway,
        'OS::Heat::Stack': remote_stack.RemoteStack,
        heat.AUTOMATIC_TAGS_TYPE: automatic_tags.AutomaticTags,
    },
    'zones': {
        heat.AWS_GROUP: group_zones.GroupZones,
        heat.INSTANCE: instance.Instance,
        heat.INSTANCE_GROUP: group_zones.GroupZones,
    },
    'index': {
        heat.NATIVE_GROUP: group_parents.ScalingGroup,
        heat.RESOURCE_CHAIN: group_parents.ResourceChain,
        heat.RESOURCE_GROUP: resource_groups.ResourceGroup,
    },
    'references': {
        heat.AWS_GROUP: group_references.GroupReferences,
        heat.INSTANCE_GROUP: group_references.GroupReferences,
        heat.AWS_POLICY: scaling_policies.GroupReference,
        heat.NATIVE_POLICY: scaling_policies.GroupReference,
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
    heat.AWS_GROUP: (scaling_groups.ReportFailedScaling, aws_group.AutoScalingGroup),
    heat.AWS_POLICY: (aws_policy.AWSScalingPolicy,),
    heat.INSTANCE_GROUP: (instance_group.InstanceGroup,),
    heat.NATIVE_GROUP: (
        scaling_groups.ReportFailedScaling,
        autoscaling_group.AutoScalingResourceGroup,
    ),
    heat.NATIVE_POLICY: (scaling_policy.AutoScalingPolicy,),
    heat.RESOURCE_CHAIN: (resource_chain.ResourceChain,),
    heat.RESOURCE_GROUP: (resource_group.ResourceGroup,),
}


def resource_mapping() -> dict[str, type]:
    added = collections.defaultdict(list)
    for feature, by_type in _FEATURES.items():
        if conf.has_feature(feature):
            for name, feature_class in by_type.items():
                added[name].append(feature_class)
    return {
        name: _build_class(name, *dict.fromkeys([*classes, *_BASES.get(name, ())]))
        for name, classes in added.items()
    }


@functools.cache
def _build_class(name: str, *classes: Any) -> type:
    """Cached, since Heat replaces a resource whose class is another object."""
    *mixins, base = classes
    if not mixins:
        return base
    members = {
        '__doc__': base.__doc__,
        'properties_schema': base.properties_schema
        | _merged_schemas(mixins, 'properties_schema'),
        'attributes_schema': schemas.Attributes(
            base.attributes_schema, _merged_schemas(mixins, 'attributes_schema')
        ),
    }
    if TagsMixin in mixins:
        members['tagged_type'] = TAGGED_TYPES[name]
        members['properties_schema'] |= TAGGED_TYPES[name].added_properties
    return type(base.__name__, classes, members)


def _merged_schemas(mixins: list[type], schema_name: str) -> dict[str, Any]:
    """Merge the schemas that the mixins declare themselves."""
    merged: dict[str, Any] = {}
    for mixin in reversed(mixins):
        merged |= vars(mixin).get(schema_name, {})
    return merged
