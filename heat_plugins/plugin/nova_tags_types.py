"""The stock types that nova-tags takes the place of."""

from heat_plugins import (
    instance,
    networking,
    resource_groups,
    scaling_groups,
    server,
    volumes,
)


def resource_mapping() -> dict[str, type]:
    return {
        'AWS::AutoScaling::AutoScalingGroup': scaling_groups.AutoScalingGroup,
        'AWS::EC2::Instance': instance.Instance,
        'AWS::EC2::NetworkInterface': networking.NetworkInterface,
        'AWS::EC2::SecurityGroup': networking.SecurityGroup,
        'AWS::EC2::Subnet': networking.Subnet,
        'AWS::EC2::VPC': networking.VPC,
        'AWS::EC2::Volume': volumes.Volume,
        'OS::Cinder::Volume': volumes.CinderVolume,
        'OS::Heat::AutoScalingGroup': scaling_groups.AutoScalingResourceGroup,
        'OS::Heat::InstanceGroup': scaling_groups.InstanceGroup,
        'OS::Heat::ResourceChain': resource_groups.ResourceChain,
        'OS::Heat::ResourceGroup': resource_groups.ResourceGroup,
        'OS::Nova::Server': server.Server,
    }
