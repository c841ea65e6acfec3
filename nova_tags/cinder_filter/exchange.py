"""One of Cinder's requests, and the means to ask Cinder more on its user's behalf."""

import contextlib
import json
from typing import Any
from wsgiref.types import WSGIApplication

import webob

from nova_tags.cinder_filter.routes import Route


class Exchange:
    def __init__(
        self, request: webob.Request, route: Route, cinder: WSGIApplication
    ) -> None:
        self.request = request
        self.route = route
        self.context = request.environ['cinder.context']
        self._cinder = cinder
        # Now, since Cinder's router changes the request that it is given.
        self._blank = request.copy_get()

    @property
    def type_name(self) -> str:
        return self.route.collection.type_name

    def field_of_body(self, *names: str) -> Any:
        """Return None for a body of another shape, which is Cinder's to refuse."""
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
            found = json.loads(self.request.body)
            for name in names:
                found = found[name]
            return found
        return None

    def forward(self) -> webob.Response:
        return self.request.get_response(self._cinder)

    def show(self, resource_id: str) -> dict[str, Any] | None:
        response = self._send('GET', resource_id)
        return (
            response.json_body.get(self.type_name)
            if response.status_code == 200
            else None
        )

    def delete(self, resource_id: str) -> bool:
        return self._send('DELETE', resource_id).status_code in (202, 404)

    def _send(self, method: str, resource_id: str) -> webob.Response:
        collection, request = self.route.collection, self._blank.copy_get()
        request.method, request.query_string = method, ''
        request.environ['PATH_INFO'] = (
            f'{self.route.prefix}/{collection.name}/{resource_id}'
        )
        request.headers['OpenStack-API-Version'] = f'volume {collection.microversion}'
        return request.get_response(self._cinder)


def texts_of(mapping: Any) -> dict[str, str]:
    """Cinder refuses any other metadata."""
    items = mapping.items() if isinstance(mapping, dict) else ()
    return {key: value for key, value in items if isinstance(value, str)}
