"""Spares Nova and Neutron most full reads of a server that Heat is creating.

Stock Heat reads the whole server each second, and Nova then asks Neutron twice. It
reads an active instance again for its address, and tagging needs its volumes.
"""

import copy
import re
from typing import Any

from novaclient import exceptions as nova_exceptions

from heat_plugins.engine import events

_BUILD, _ACTIVE = 'BUILD', 'ACTIVE'


def name_pattern(name: str) -> str:
    """Return a value for Nova's name filter that means the same on every database."""
    return re.sub('[^a-zA-Z0-9]+', '.*', name)


class ServerCache:
    """Lasts for one create."""

    def __init__(self) -> None:
        self._last_read: dict[str, Any] = {}

    def wrap(self, stock: Any) -> Any:
        """Return a copy of Heat's Nova plugin, which other resources share."""

        def last_read(server_id: str, status: str) -> Any:
            server = self._last_read.get(server_id)
            return server if server and stock.get_status(server) == status else None

        def fetch_server(server_id: str) -> Any:
            building = last_read(server_id, _BUILD)
            if not (building and _is_still_building(stock, building)):
                self._last_read[server_id] = stock.fetch_server(server_id)
            return self._last_read[server_id]

        def get_server(server_id: str) -> Any:
            return last_read(server_id, _ACTIVE) or stock.get_server(server_id)

        wrapped = copy.copy(stock)
        wrapped.fetch_server, wrapped.get_server = fetch_server, get_server
        return wrapped


def _is_still_building(stock: Any, server: Any) -> bool:
    """Nova's short list holds only ids and names, so it needs no call to Neutron."""
    wanted = {'status': _BUILD, 'name': name_pattern(server.name)}
    with events.ignore_expected(
        'Building servers could not be listed', nova_exceptions.ClientException
    ):
        listed = stock.client().servers.list(detailed=False, search_opts=wanted)
        return server.id in {other.id for other in listed}
    return False
