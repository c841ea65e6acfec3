"""Resource types as people name them."""

import re
from collections.abc import Iterable

from nova_tags.model import resource_types

EVERY_TYPE = 'all'


def resolve(text: str) -> str:
    """Return the API's name for a type. Which types exist is for the API to say."""
    name = re.sub('[ _]', '-', text.strip().lower())
    for resource_type in resource_types.TYPES.values():
        if name in resource_type.aliases:
            return resource_type.name
    return name


def resolve_all(texts: Iterable[str] | None) -> list[str] | None:
    """Return the API's names for these types, or None for every type."""
    names = [resolve(text) for text in texts or ()]
    return None if not names or EVERY_TYPE in names else names


def usual(type_name: str) -> str:
    """Return OpenStack's name for a type, as ``resolve`` takes it."""
    declared = resource_types.TYPES.get(type_name)
    return declared.aliases[0] if declared and declared.aliases else type_name


def listed(type_names: Iterable[str]) -> str:
    return ', '.join(map(usual, type_names))
