"""Finds the resources that are created along with a Heat resource.

Nova does not say which ports and volumes it created. They have no name, but nor need
those that a user attaches later. So if a server has more unnamed ones than its template
asks Nova for, none is taken.
"""

import json
from collections.abc import Callable, Collection
from typing import Any

from heat_plugins.engine import events, private

VOLUME, PORT, ROUTER = 'volume', 'network-interface', 'route-table'
IMAGE, SNAPSHOT = 'image', 'snapshot'

# The type of each resource in the tag API, by id.
Attached = dict[str, str]
# Takes the Heat resource, its properties, and whether it was built just now.
Lookup = Callable[[Any, Any, bool], Attached]

# In an instance's data: the port that stock Heat created for SubnetId.
_SUBNET_PORT = 'port_id'
# In an entry of a server's "networks", and of its block device mappings.
_PORT_FROM_HEAT = ('port', 'subnet', 'port_extra_properties')
_VOLUME_SOURCES = ('snapshot_id', 'image', 'image_id')


def of_instance(instance: Any, props: Any, is_new: bool) -> Attached:
    if port := instance.data().get(_SUBNET_PORT):
        ports = {port: PORT}
    elif props[instance.NETWORK_INTERFACES]:
        ports = {}
    else:
        ports = _ports_from_nova(instance, (), 1)
    given = [entry[instance.VOLUME_ID] for entry in props[instance.VOLUMES] or ()]
    expected = len(props[instance.BLOCK_DEVICE_MAPPINGS] or ())
    return ports | _volumes_from_nova(instance, given, expected, is_new)


def of_server(server: Any, props: Any, is_new: bool) -> Attached:
    internal_ports = private.internal_ports(server)
    nics = props[server.NETWORKS] or [{}]
    other_ports = {*internal_ports, *(nic.get(server.NETWORK_PORT) for nic in nics)}
    left_to_nova = [
        nic
        for nic in nics
        if nic.get(server.ALLOCATE_NETWORK) != server.NETWORK_NONE
        and not any(map(nic.get, _PORT_FROM_HEAT))
    ]
    disks = [
        *(props[server.BLOCK_DEVICE_MAPPING] or ()),
        *(props[server.BLOCK_DEVICE_MAPPING_V2] or ()),
    ]
    given = [disk.get(server.BLOCK_DEVICE_MAPPING_VOLUME_ID) for disk in disks]
    new_disks = [disk for disk in disks if any(map(disk.get, _VOLUME_SOURCES))]
    return {
        **dict.fromkeys(internal_ports, PORT),
        **_ports_from_nova(server, other_ports, len(left_to_nova)),
        **_volumes_from_nova(server, given, len(new_disks), is_new),
    }


def of_server_snapshot(server: Any, image_id: str) -> Attached:
    """Return the image, and the snapshots that Nova took of the server's volumes."""
    image = server.client_plugin('glance').get_image(image_id)
    disks = json.loads(image.get('block_device_mapping') or '[]')
    snapshots = [disk['snapshot_id'] for disk in disks if disk.get('snapshot_id')]
    return {image_id: IMAGE, **dict.fromkeys(snapshots, SNAPSHOT)}


def of_container(container: Any, props: Any, is_new: bool) -> Attached:
    return dict.fromkeys(private.internal_ports(container), PORT)


def of_vpc(vpc: Any, props: Any, is_new: bool) -> Attached:
    # Heat keeps no id of the router, and itself goes by the name.
    routers = vpc.client().list_routers(
        name=vpc.physical_resource_name(), project_id=vpc.stack.tenant_id
    )['routers']
    return {routers[0]['id']: ROUTER} if len(routers) == 1 else {}


def of_vpc_subnet(subnet: Any, props: Any, is_new: bool) -> Attached:
    """Stock Heat connects the subnet to the router of its VPC."""
    network = subnet.client().show_network(props[subnet.VPC_ID])['network']
    routers = subnet.client().list_routers(name=network['name'])['routers']
    if len(routers) != 1:
        return {}
    return _router_ports(subnet, routers[0]['id'], subnet.resource_id)


def of_route_table_association(association: Any, props: Any, is_new: bool) -> Attached:
    router_id = props[association.ROUTE_TABLE_ID]
    return _router_ports(association, router_id, props[association.SUBNET_ID])


def of_router_interface(interface: Any, props: Any, is_new: bool) -> Attached:
    # The id is ROUTER:subnet_id=SUBNET or, for a port that was given, ROUTER:port_id=.
    router_id, _, subnet_id = interface.resource_id.partition(':subnet_id=')
    return _router_ports(interface, router_id, subnet_id) if subnet_id else {}


def _router_ports(heat_resource: Any, router_id: str, subnet_id: str) -> Attached:
    ports = heat_resource.client('neutron').list_ports(
        device_id=router_id, fixed_ips=f'subnet_id={subnet_id}', fields=['id']
    )['ports']
    return {port['id']: PORT for port in ports}


def _ports_from_nova(server: Any, others: Collection[str], expected: int) -> Attached:
    if not expected:
        return {}
    ports = server.client('neutron').list_ports(
        device_id=server.resource_id, fields=['id', 'name']
    )['ports']
    unnamed = [port['id'] for port in ports if not port['name']]
    found = [port_id for port_id in unnamed if port_id not in others]
    return _if_unambiguous(server, PORT, found, expected)


def _volumes_from_nova(
    server: Any, others: Collection[str], expected: int, is_new: bool
) -> Attached:
    # An image can call for volumes of which the template says nothing.
    if not (expected or is_new):
        return {}
    record = server.client_plugin('nova').get_server(server.resource_id)
    attached = getattr(record, 'os-extended-volumes:volumes_attached')
    found = [volume['id'] for volume in attached if volume['id'] not in others]
    if is_new:
        return dict.fromkeys(found, VOLUME)
    volumes = map(server.client('cinder').volumes.get, found)
    found = [volume.id for volume in volumes if _looks_created_by_nova(volume)]
    return _if_unambiguous(server, VOLUME, found, expected)


def _looks_created_by_nova(volume: Any) -> bool:
    source = volume.snapshot_id or getattr(volume, 'volume_image_metadata', None)
    return bool(source) and not volume.name


def _if_unambiguous(
    server: Any, resource_type: str, found: list[str], expected: int
) -> Attached:
    if len(found) <= expected:
        return dict.fromkeys(found, resource_type)
    events.warn(
        server,
        f'it cannot be told which {resource_type} was made for the server, so none of '
        f'these is newly tagged: {", ".join(sorted(found))}',
    )
    return {}
