"""OS::Nova::Server."""

from typing import Any

from heat.engine.resources.openstack.nova import server

from heat_plugins.engine import private
from heat_plugins.resources import guest_access
from heat_plugins.tagging import attachments, companions, declared, servers
from heat_plugins.tagging.declared import Tags

# In an entry of "networks", and of the two kinds of block device mapping.
_NOT_NOVAS_PORT = ('port', 'subnet', 'port_extra_properties')
_VOLUME_SOURCES = ('snapshot_id', 'image', 'image_id')


class Server(guest_access.OfServer, servers.TaggedServer, server.Server):
    """A Nova server, with EC2 tags."""

    tags_property = 'ec2_tags'
    propagation_property = 'propagate_ec2_tags_to_volumes'
    stock_copies_all = False
    properties_schema = {
        **server.Server.properties_schema,
        **guest_access.OfServer.properties_schema,
        tags_property: declared.map_schema(),
        propagation_property: servers.propagation_schema(),
    }

    def own_metadata(self, props: Any) -> Tags:
        return props[self.METADATA] or {}

    def find_companions(self, props: Any, is_new: bool) -> companions.Companions:
        heats = private.internal_ports(self)
        nics = props[self.NETWORKS] or [{}]
        handed_ports = {each.get(self.NETWORK_PORT) for each in nics} - {None, ''}
        left_to_nova = [
            each
            for each in nics
            if each.get(self.ALLOCATE_NETWORK) != self.NETWORK_NONE
            and not any(map(each.get, _NOT_NOVAS_PORT))
        ]
        disks = [
            *(props[self.BLOCK_DEVICE_MAPPING] or ()),
            *(props[self.BLOCK_DEVICE_MAPPING_V2] or ()),
        ]
        handed = [each.get(self.BLOCK_DEVICE_MAPPING_VOLUME_ID) for each in disks]
        asked = sum(any(map(each.get, _VOLUME_SOURCES)) for each in disks)
        return {
            **dict.fromkeys(heats, companions.PORT),
            **attachments.ports(self, {*heats, *handed_ports}, len(left_to_nova)),
            **attachments.volumes(self, handed, asked, is_new),
        }
