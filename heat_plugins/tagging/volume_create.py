"""Gets Heat's volumes and backups past our filter in Cinder.

Heat has checked the policies itself, and tags what it creates. The filter lets a
service's request pass. Without the service role, it needs the required tags.
"""

import copy
import json
from collections.abc import Callable
from typing import Any

from cinderclient import exceptions as cinder_exceptions
from keystoneauth1 import exceptions as keystone_exceptions

from heat_plugins.engine import events
from heat_plugins.tagging import api
from nova_tags.model import protocol
from nova_tags.model.records import Tags

# The type that each path creates, and the client's manager for it.
_CREATED_TYPES = {'/volumes': 'volume', '/backups': 'backup'}
_MANAGERS = ('volumes', 'backups')


class ServiceTransport:
    """Stands in for cinderclient's transport, which has no way to add to a request."""

    def __init__(self, context: Any, required_tags: Callable[[str], Tags]) -> None:
        self._context = context
        self._required_tags = required_tags
        self._stock: Any = None

    def wrap(self, cinder: Any) -> Any:
        """Return a copy of Cinder's client, which other resources share."""
        self._stock = cinder.client
        wrapped = copy.copy(cinder)
        wrapped.client = self
        for name in _MANAGERS:
            manager = copy.copy(getattr(cinder, name))
            manager.api = wrapped
            setattr(wrapped, name, manager)
        return wrapped

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def post(self, url: str, **more: Any) -> Any:
        if url not in _CREATED_TYPES:
            return self._stock.post(url, **more)
        tags = {}
        with events.log_on_error('The required tags could not be worked out'):
            tags = self._required_tags(_CREATED_TYPES[url])
        headers = {protocol.NEW_TAGS_HEADER: json.dumps(tags)}
        login = api.with_service_token(self._context)
        try:
            return self._stock.post(url, headers=dict(headers), auth=login, **more)
        except (cinder_exceptions.Unauthorized, keystone_exceptions.HttpError) as error:
            events.log_error("Heat's service token was refused", error)
        return self._stock.post(url, headers=headers, **more)
