"""OS::Nova::Server."""

from typing import Any

from heat.engine.resources.openstack.nova import server

from heat_plugins.resources import guest_access
from heat_plugins.tagging import declared, metadata, mirrored
from heat_plugins.tagging.declared import Tags


class Server(guest_access.OfServer, mirrored.TaggedWithCopies, server.Server):
    """A Nova server, with EC2 tags."""

    ec2_type = 'instance'
    tags_property = 'ec2_tags'
    copies_class = metadata.InServer
    stock_copies_all = False
    properties_schema = {
        **server.Server.properties_schema,
        **guest_access.OfServer.properties_schema,
        tags_property: declared.map_schema(),
    }

    def own_metadata(self, props: Any) -> Tags:
        return props[self.METADATA] or {}
