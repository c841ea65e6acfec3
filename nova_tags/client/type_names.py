"""Resource types as people name them."""

import re
from collections.abc import Iterable

EVERY_TYPE = 'all'
_OPENSTACKS = {
    'floating-ip': 'elastic-ip',
    'floatingip': 'elastic-ip',
    'network': 'vpc',
    'port': 'network-interface',
    'router': 'route-table',
    'server': 'instance',
    'volume-snapshot': 'snapshot',
}


def one(text: str) -> str:
    """Return the API's name for a type. Which types exist is for the API to say."""
    name = re.sub('[ _]', '-', text.strip().lower())
    return _OPENSTACKS.get(name, name)


def several(texts: Iterable[str] | None) -> list[str] | None:
    """Return the API's names for these types, or None for every type."""
    names = [one(each) for each in texts or ()]
    return None if not names or EVERY_TYPE in names else names
