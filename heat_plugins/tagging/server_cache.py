"""Spares Nova further reads of a server that Heat has just seen become active.

Stock Heat reads an instance again for its address, and tagging needs its volumes.
"""

import copy
from typing import Any


class ServerCache:
    """Lasts for one create."""

    def __init__(self) -> None:
        self._active: dict[str, Any] = {}

    def wrap(self, stock: Any) -> Any:
        """Return a copy of Heat's Nova plugin, which other resources share."""

        def fetch_server(server_id: str) -> Any:
            server = stock.fetch_server(server_id)
            if server is not None and stock.get_status(server) == 'ACTIVE':
                self._active[server_id] = server
            return server

        def get_server(server_id: str) -> Any:
            return self._active.get(server_id) or stock.get_server(server_id)

        wrapped = copy.copy(stock)
        wrapped.fetch_server, wrapped.get_server = fetch_server, get_server
        return wrapped
