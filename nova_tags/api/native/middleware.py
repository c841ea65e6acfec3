"""Takes the requests that concern tags, and passes every other on untouched."""

import dataclasses
import functools
import re
import time
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import webob

from nova_tags import client, metrics
from nova_tags.api.native import (
    guests,
    history,
    info,
    listing,
    policies,
    server_create,
    server_list,
    server_tags,
    tags,
    wire,
)
from nova_tags.client.api import OPTIONS_HEADER
from nova_tags.model import errors
from nova_tags.model.history import NATIVE
from nova_tags.resources.caller import Caller
from nova_tags.service import Service, wiring

# Called with the service, the request and the caller.
Handler = functools.partial[webob.Response]

# Nova allows a project id before any path, and a format and even a newline after it.
_PATH = re.compile(
    r'(?:/(?P<project>[0-9a-f-]+))?'
    r'/(?:os-ec2-(?P<ours>tags.*?|tag-policies.*?)|servers(?P<servers>|/detail)'
    r'|servers/(?P<tagged>[0-9a-f-]{36})/tags(?:/(?P<string>[^/]+?))?'
    r'|os-volumes_boot)(?:\.json)?/?\n?',
    re.S,
)
_ROUTES: dict[str, dict[str, Callable[..., webob.Response]]] = {
    'tags': {'GET': listing.tags, 'POST': tags.change_many},
    'tags/compliance': {'GET': policies.compliance, 'POST': policies.compliance},
    'tags/history': {'GET': history.index},
    'tags/info': {'GET': info.show},
    'tags/instance/(?P<server_id>[^/]+)/guest-access': {
        'GET': guests.show,
        'PUT': guests.update,
    },
    'tags/preview': {'POST': tags.preview},
    'tags/resources': {'GET': listing.resources},
    'tags/summary': {'GET': listing.summary},
    'tags/undo': {'POST': history.undo},
    'tags/usage': {'GET': history.usage},
    'tags/(?P<type_name>[^/]+)/(?P<resource_id>[^/]+)': {
        'GET': tags.show,
        'PATCH': tags.update,
        'DELETE': tags.clear,
    },
    'tag-policies': {'GET': policies.index},
    'tag-policies/(?P<name>[^/]+)': {
        'GET': policies.show,
        'PUT': policies.put,
        'DELETE': policies.delete,
    },
}


class TagFilter:
    def __init__(self, service: Service, application: WSGIApplication) -> None:
        self._application = application
        self._service = service
        self._start_periodic_tasks()

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        self._start_periodic_tasks()
        with self._service.shares.passing():
            path = _PATH.fullmatch(environ.get('PATH_INFO', ''))
            if not (path and (handler := self._route(path, environ))):
                return self._application(environ, start_response)
            response = self._answer(handler, environ, path['project'])
        response.headers[client.MARK_HEADER] = '1'
        return response(environ, start_response)

    def _start_periodic_tasks(self) -> None:
        for task in self._service.periodic_tasks:
            task.ensure_started()

    def _answer(
        self, handler: Handler, environ: WSGIEnvironment, project_in_path: str | None
    ) -> webob.Response:
        started, outcome = time.monotonic(), 'InternalError'
        try:
            caller = self._caller(environ, project_in_path)
            with self._service.shares.serving(caller.project_id):
                response = handler(self._service, webob.Request(environ), caller)
            status = response.status_code
            outcome = metrics.OK if status < 400 else str(status)
            return response
        except errors.TagError as error:
            outcome = error.reason
            return wire.refusal(error)
        finally:
            module = handler.func.__module__.rpartition('.')[2]
            action = f'{module}.{handler.func.__name__}'
            metrics.request(NATIVE, action, outcome, started)

    def _route(self, path: re.Match[str], environ: WSGIEnvironment) -> Handler | None:
        method, query = environ['REQUEST_METHOD'], environ.get('QUERY_STRING', '')
        if path['ours'] is not None:
            return _ours(path['ours'], method)
        is_list = method == 'GET' and path['servers'] is not None
        if is_list and server_list.has_tag_parameters(query):
            action = 'detail' if path['servers'] else 'index'
            return functools.partial(server_list.narrowed, action=action)
        # Without Keystone there are no tags, and servers are made as ever.
        if path['servers'] or 'keystone.token_auth' not in environ:
            return None
        if path['tagged']:
            if method in ('GET', 'HEAD') and '_method' not in query:
                return None
            return functools.partial(
                server_tags.change,
                server_id=path['tagged'],
                string=path['string'] and _decoded(path['string']),
                nova=self._application,
            )
        # Whatever the method: Nova's router takes "?_method=POST" for a POST.
        if body := server_create.read(webob.Request(environ)):
            return functools.partial(
                server_create.create, body=body, nova=self._application
            )
        return None

    def _caller(self, environ: WSGIEnvironment, project_in_path: str | None) -> Caller:
        context = environ['nova.context']
        if project_in_path not in (None, context.project_id):
            raise errors.InvalidInput(
                f"Malformed request URL: the project id '{project_in_path}' is not "
                f"that of the token, '{context.project_id}'"
            )
        token = environ['keystone.token_auth'].user
        caller = self._service.caller(context, token, self._service.cloud.budget())
        header = webob.Request(environ).headers.get(OPTIONS_HEADER, '')
        return dataclasses.replace(caller, options=wire.options(header))


def _ours(path: str, method: str) -> Handler:
    for pattern, methods in _ROUTES.items():
        if found := re.fullmatch(pattern, path):
            if method not in methods:
                return functools.partial(unknown, methods=list(methods))
            parts = {name: _decoded(text) for name, text in found.groupdict().items()}
            return functools.partial(methods[method], **parts)
    return functools.partial(unknown, methods=[])


def _decoded(path_part: str) -> str:
    """WSGI hands a path over as Latin-1."""
    return path_part.encode('latin-1').decode(errors='replace')


def unknown(*_: Any, methods: list[str]) -> webob.Response:
    if not methods:
        return wire.fault(404, 'InvalidAction', 'The resource could not be found.')
    response = wire.fault(
        405, 'InvalidHttpRequest', 'The method is not allowed for this resource.'
    )
    response.allow = methods
    return response


def filter_factory(global_conf: Any, **local_conf: str) -> Callable[..., TagFilter]:
    return functools.partial(TagFilter, wiring.from_nova_conf())
