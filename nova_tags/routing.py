"""How the routers of Nova and Cinder read a request. A filter must read it alike."""

import contextlib
import json
from typing import Any
from wsgiref.types import WSGIEnvironment

import webob


def possible_methods(environ: WSGIEnvironment) -> set[str]:
    """The query, or a form, can name another method than the request's own."""
    methods = {environ['REQUEST_METHOD']}
    is_form = (
        environ.get('CONTENT_TYPE', '')
        .lower()
        .startswith(('application/x-www-form', 'multipart/'))
    )
    if is_form or '_method' in environ.get('QUERY_STRING', ''):
        with contextlib.suppress(ValueError):
            methods.update(
                str(name).upper()
                for name in webob.Request(environ).params.getall('_method')
            )
    return methods


def body_fields(environ: WSGIEnvironment) -> dict[str, Any]:
    """Return nothing for a body of another shape, which is the service's to refuse."""
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(webob.Request(environ).body), dict):
            return body
    return {}
