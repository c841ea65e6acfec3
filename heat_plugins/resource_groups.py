"""OS::Heat::ResourceGroup and OS::Heat::ResourceChain."""

from heat.engine.resources.openstack.heat import resource_chain, resource_group

from heat_plugins.tagging import nested


class ResourceGroup(nested.ReleasesMembers, resource_group.ResourceGroup):
    """A number of resources made from one definition."""


class ResourceChain(nested.ReleasesMembers, resource_chain.ResourceChain):
    """Resources of several types, made with the same properties."""
