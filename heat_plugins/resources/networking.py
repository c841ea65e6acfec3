"""The AWS networking types, whose ``Tags`` stock Heat ignores or lacks."""

from typing import Any

from heat.engine.resources.aws.ec2 import network_interface, security_group, subnet, vpc

from heat_plugins.tagging import declared, mixin


def _with_tags(stock: Any) -> dict[str, Any]:
    return {
        **stock.properties_schema,
        mixin.Tagged.tags_property: declared.list_schema(),
    }


class VPC(mixin.Tagged, vpc.VPC):
    """A Neutron network and its router, with EC2 tags on the network."""

    ec2_type = 'vpc'
    properties_schema = _with_tags(vpc.VPC)


class Subnet(mixin.Tagged, subnet.Subnet):
    """A Neutron subnet, with EC2 tags."""

    ec2_type = 'subnet'
    properties_schema = _with_tags(subnet.Subnet)


class SecurityGroup(mixin.Tagged, security_group.SecurityGroup):
    """A Neutron security group, with EC2 tags."""

    ec2_type = 'security-group'
    properties_schema = _with_tags(security_group.SecurityGroup)


class NetworkInterface(mixin.Tagged, network_interface.NetworkInterface):
    """A Neutron port, with EC2 tags."""

    ec2_type = 'network-interface'
    properties_schema = _with_tags(network_interface.NetworkInterface)
