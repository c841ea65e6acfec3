"""The Neutron types, with EC2 tags beside Neutron's own string tags."""

from typing import Any

from heat.engine.resources.openstack.neutron import (
    floatingip,
    net,
    port,
    router,
    security_group,
    subnet,
)

from heat_plugins.tagging import declared, mixin


class _Tagged(mixin.Tagged):
    tags_property = 'ec2_tags'

    def prepare_properties(self, properties: Any, name: str) -> dict[str, Any]:
        """Stock Heat sends Neutron every property."""
        prepared = super().prepare_properties(properties, name)
        prepared.pop(self.tags_property, None)
        return prepared


def _with_tags(stock: Any) -> dict[str, Any]:
    return {**stock.properties_schema, _Tagged.tags_property: declared.map_schema()}


class Net(_Tagged, net.Net):
    """A Neutron network, with EC2 tags."""

    ec2_type = 'vpc'
    properties_schema = _with_tags(net.Net)


class Subnet(_Tagged, subnet.Subnet):
    """A Neutron subnet, with EC2 tags."""

    ec2_type = 'subnet'
    properties_schema = _with_tags(subnet.Subnet)


class Port(_Tagged, port.Port):
    """A Neutron port, with EC2 tags."""

    ec2_type = 'network-interface'
    properties_schema = _with_tags(port.Port)


class SecurityGroup(_Tagged, security_group.SecurityGroup):
    """A Neutron security group, with EC2 tags."""

    ec2_type = 'security-group'
    properties_schema = _with_tags(security_group.SecurityGroup)


class Router(_Tagged, router.Router):
    """A Neutron router, with EC2 tags."""

    ec2_type = 'route-table'
    properties_schema = _with_tags(router.Router)


class FloatingIP(_Tagged, floatingip.FloatingIP):
    """A Neutron floating IP, with EC2 tags."""

    ec2_type = 'elastic-ip'
    properties_schema = _with_tags(floatingip.FloatingIP)
