"""The provider of each resource type. A service's module lists its ``PROVIDERS``."""

from nova_tags.model import discovery, resource_types
from nova_tags.providers import base

_found: dict[str, base.Provider] = {
    provider.name: provider
    for providers in discovery.collect(__package__, 'PROVIDERS')
    for provider in providers
}

# In the order in which the types are declared.
BY_TYPE = {name: _found[name] for name in resource_types.TYPES}


def get(type_name: str) -> base.Provider:
    """Raise a message for the user if there is no such type."""
    return BY_TYPE[resource_types.get(type_name).name]
