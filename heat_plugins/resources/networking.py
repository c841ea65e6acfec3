"""The AWS networking types, whose ``Tags`` stock Heat ignores or lacks."""

from typing import Any

from heat.engine.resources.aws.ec2 import (
    eip,
    internet_gateway,
    network_interface,
    route_table,
    security_group,
    subnet,
    vpc,
)

from heat_plugins.engine import events
from heat_plugins.tagging import companions, declared, mixin, omissions


def _with_tags(stock: Any) -> dict[str, Any]:
    return {
        **stock.properties_schema,
        mixin.Tagged.tags_property: declared.list_schema(),
    }


class VPC(companions.HasCompanions, vpc.VPC):
    """A Neutron network and its router, with EC2 tags."""

    ec2_type = 'vpc'
    properties_schema = _with_tags(vpc.VPC)

    def find_companions(self, props: Any, is_new: bool) -> companions.Companions:
        # Heat keeps no id of it, and itself goes by the name.
        routers = self.client().list_routers(
            name=self.physical_resource_name(), project_id=self.stack.tenant_id
        )['routers']
        return {routers[0]['id']: companions.ROUTER} if len(routers) == 1 else {}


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


class RouteTable(mixin.Tagged, route_table.RouteTable):
    """A Neutron router, with EC2 tags."""

    ec2_type = 'route-table'
    properties_schema = _with_tags(route_table.RouteTable)


class ElasticIp(mixin.Tagged, eip.ElasticIp):
    """A Neutron floating IP, with EC2 tags."""

    ec2_type = 'elastic-ip'
    properties_schema = _with_tags(eip.ElasticIp)


class InternetGateway(omissions.OmitsTags, internet_gateway.InternetGateway):
    """Stands for the external network. Nothing is made, so Tags has no effect."""

    properties_schema = _with_tags(internet_gateway.InternetGateway)

    def handle_create(self) -> None:
        self._warn_of(self.properties[self.TAGS])
        super().handle_create()

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> None:
        self._warn_of(prop_diff.get(self.TAGS))

    def _warn_of(self, tags: Any) -> None:
        if tags:
            events.warn(self, 'Tags has no effect, as no resource stands behind this')
