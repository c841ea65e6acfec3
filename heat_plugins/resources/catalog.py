"""The stock types that nova-tags takes the place of."""

from heat_plugins.resources import (
    alarms,
    iam,
    instance,
    load_balancer,
    networking,
    neutron,
    resource_groups,
    scaling_groups,
    scaling_policies,
    server,
    volumes,
    wait_conditions,
)


def resource_mapping() -> dict[str, type]:
    return {
        'AWS::AutoScaling::AutoScalingGroup': scaling_groups.AutoScalingGroup,
        'AWS::AutoScaling::ScalingPolicy': scaling_policies.AWSScalingPolicy,
        'AWS::CloudFormation::WaitCondition': wait_conditions.AWSWaitCondition,
        'AWS::EC2::Instance': instance.Instance,
        'AWS::EC2::NetworkInterface': networking.NetworkInterface,
        'AWS::EC2::SecurityGroup': networking.SecurityGroup,
        'AWS::EC2::Subnet': networking.Subnet,
        'AWS::EC2::VPC': networking.VPC,
        'AWS::EC2::Volume': volumes.Volume,
        'AWS::ElasticLoadBalancing::LoadBalancer': load_balancer.LoadBalancer,
        'AWS::IAM::AccessKey': iam.AccessKey,
        'AWS::IAM::User': iam.User,
        'OS::Cinder::Volume': volumes.CinderVolume,
        'OS::Heat::AccessPolicy': iam.AccessPolicy,
        'OS::Heat::AutoScalingGroup': scaling_groups.AutoScalingResourceGroup,
        'OS::Heat::InstanceGroup': scaling_groups.InstanceGroup,
        'OS::Heat::ResourceChain': resource_groups.ResourceChain,
        'OS::Heat::ResourceGroup': resource_groups.ResourceGroup,
        'OS::Heat::ScalingPolicy': scaling_policies.ScalingPolicy,
        'OS::Heat::WaitCondition': wait_conditions.WaitCondition,
        'OS::Neutron::FloatingIP': neutron.FloatingIP,
        'OS::Neutron::FloatingIPAssociation': neutron.FloatingIPAssociation,
        'OS::Neutron::Port': neutron.Port,
        'OS::Neutron::Router': neutron.Router,
        'OS::Neutron::RouterGateway': neutron.RouterGateway,
        'OS::Nova::Server': server.Server,
        **alarms.resource_mapping(),
    }
