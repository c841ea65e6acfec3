"""The Heat types that create something taggable."""

from typing import Any

from heat.engine.resources.aws.ec2 import (
    eip,
    network_interface,
    route_table,
    security_group,
    subnet,
    volume,
    vpc,
)
from heat.engine.resources.openstack.cinder import volume as cinder_volume
from heat.engine.resources.openstack.glance import image
from heat.engine.resources.openstack.neutron import (
    floatingip,
    net,
    port,
    provider_net,
    router,
)
from heat.engine.resources.openstack.neutron import security_group as neutron_group
from heat.engine.resources.openstack.neutron import subnet as neutron_subnet
from heat.engine.resources.openstack.nova import floatingip as nova_floatingip
from heat.engine.resources.openstack.zun import container

from heat_plugins.resources import instance, server
from heat_plugins.tagging import attachment_lookup, metadata, schemas
from heat_plugins.tagging.tagged_type import TaggedType
from nova_tags.model import heat


def _instance_wants_guest_access(props: Any) -> bool:
    options = props[heat.AWS_GUEST_ACCESS] or {}
    return options.get(schemas.METADATA_TAGS) == 'enabled'


def _server_wants_guest_access(props: Any) -> bool:
    return bool(props[heat.NATIVE_GUEST_ACCESS])


def _row(name: str, base_class: type, **more: Any) -> tuple[str, TaggedType]:
    resource_type, tags_property = heat.TAGGABLE_TYPES.get(name, (None, None))
    return name, TaggedType(base_class, resource_type, tags_property, **more)


TAGGED_TYPES = dict(
    [
        _row('AWS::EC2::EIP', eip.ElasticIp),
        _row(
            heat.INSTANCE,
            instance.Instance,
            other_properties={
                heat.AWS_GUEST_ACCESS: schemas.METADATA_OPTIONS,
                heat.AWS_PROPAGATION: schemas.PROPAGATE_TO_VOLUMES,
            },
            find_attached=attachment_lookup.of_instance,
            propagation_property=heat.AWS_PROPAGATION,
            metadata_api=metadata.ServerMetadata,
            wants_guest_access=_instance_wants_guest_access,
        ),
        _row('AWS::EC2::NetworkInterface', network_interface.NetworkInterface),
        _row('AWS::EC2::RouteTable', route_table.RouteTable),
        _row('AWS::EC2::SecurityGroup', security_group.SecurityGroup),
        _row(
            'AWS::EC2::Subnet',
            subnet.Subnet,
            find_attached=attachment_lookup.of_vpc_subnet,
        ),
        _row(
            'AWS::EC2::SubnetRouteTableAssociation',
            route_table.SubnetRouteTableAssociation,
            find_attached=attachment_lookup.of_route_table_association,
        ),
        _row('AWS::EC2::VPC', vpc.VPC, find_attached=attachment_lookup.of_vpc),
        _row(heat.AWS_VOLUME, volume.Volume, metadata_api=metadata.VolumeMetadata),
        _row('OS::Cinder::Volume', cinder_volume.CinderVolume),
        _row('OS::Glance::WebImage', image.GlanceWebImage),
        _row('OS::Neutron::FloatingIP', floatingip.FloatingIP),
        _row('OS::Neutron::Net', net.Net),
        _row('OS::Neutron::Port', port.Port),
        _row('OS::Neutron::ProviderNet', provider_net.ProviderNet),
        _row('OS::Neutron::Router', router.Router),
        _row(
            'OS::Neutron::RouterInterface',
            router.RouterInterface,
            find_attached=attachment_lookup.of_router_interface,
        ),
        _row('OS::Neutron::SecurityGroup', neutron_group.SecurityGroup),
        _row('OS::Neutron::Subnet', neutron_subnet.Subnet),
        _row('OS::Nova::FloatingIP', nova_floatingip.NovaFloatingIp),
        _row(
            heat.SERVER,
            server.Server,
            other_properties={
                heat.NATIVE_GUEST_ACCESS: schemas.GUEST_ACCESS,
                heat.NATIVE_PROPAGATION: schemas.PROPAGATE_TO_VOLUMES,
            },
            find_attached=attachment_lookup.of_server,
            propagation_property=heat.NATIVE_PROPAGATION,
            metadata_api=metadata.ServerMetadata,
            wants_guest_access=_server_wants_guest_access,
        ),
        _row(
            'OS::Zun::Container',
            container.Container,
            find_attached=attachment_lookup.of_container,
        ),
    ]
)
