"""Takes the requests that concern tags, and passes every other on untouched."""

import dataclasses
import functools
import re
import time
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import webob

from nova_tags import faults, metrics
from nova_tags.api.native import (
    flavor_delete,
    guarded_calls,
    routes,
    server_create,
    server_list,
    server_tags,
    wire,
)
from nova_tags.api.native.routes import Route
from nova_tags.model import errors, protocol
from nova_tags.model.history import NATIVE
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, wiring

# Nova allows a project id before any path, and a format and even a newline after it.
_PATH = re.compile(
    r'(?:/(?P<project>[0-9a-f-]+))?'
    r'/(?:os-ec2-(?P<ours>tags.*?|tag-(?:policies|budgets|rates).*?|bound-projects)'
    r'|flavors/(?P<flavor>[^/]+?)'
    r'|servers(?P<servers>|/detail)'
    r'|servers/(?P<tagged>[0-9a-f-]{36})/tags(?:/(?P<string>[^/]+?))?'
    r'|os-volumes_boot)(?:\.json)?/?\n?',
    re.S,
)
# Nova's own routes that we take part in.
_LIST_SERVERS = Route('server_list.narrowed', server_list.narrowed)
_CHANGE_STRING_TAGS = Route('server_tags.change', server_tags.change)
_DELETE_FLAVOR = Route('flavor_delete.delete', flavor_delete.delete)
_GUARDED_CALL = Route('guarded_calls.check', guarded_calls.check_and_forward)
_CREATE_SERVERS = Route('server_create.create', server_create.create)


class TagFilter:
    def __init__(self, service: Service, application: WSGIApplication) -> None:
        self._application = application
        self._service = service
        self._start_periodic_tasks()

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        self._start_periodic_tasks()
        with self._service.throttle.track_request():
            path = _PATH.fullmatch(environ.get('PATH_INFO', ''))
            route = self._route(path, environ) if path else self._guarded_route(environ)
            if not route:
                return self._application(environ, start_response)
            response = self._answer(route, environ, path['project'] if path else None)
        response.headers[protocol.MARK_HEADER] = '1'
        return response(environ, start_response)

    def _start_periodic_tasks(self) -> None:
        for task in self._service.periodic_tasks:
            task.ensure_started()

    def _answer(
        self, route: Route, environ: WSGIEnvironment, project_in_path: str | None
    ) -> webob.Response:
        started, outcome = time.monotonic(), 'InternalError'
        try:
            caller = self._caller(environ, project_in_path)
            with self._service.throttle.limit(caller.project_id):
                response = route.handler(self._service, webob.Request(environ), caller)
            status = response.status_code
            outcome = metrics.OK if status < 400 else str(status)
            return response
        except errors.TagError as error:
            outcome = error.reason
            return faults.refusal(error)
        finally:
            metrics.request(NATIVE, route.metric, outcome, started)

    def _route(self, path: re.Match[str], environ: WSGIEnvironment) -> Route | None:
        method, query = environ['REQUEST_METHOD'], environ.get('QUERY_STRING', '')
        if path['ours'] is not None:
            return routes.find(path['ours'], method)
        is_list = method == 'GET' and path['servers'] is not None
        if is_list and server_list.has_tag_parameters(query):
            action = 'detail' if path['servers'] else 'index'
            return _LIST_SERVERS.bind(action=action)
        # Without Keystone there are no tags, and servers are made as ever.
        if path['servers'] or 'keystone.token_auth' not in environ:
            return None
        if path['flavor']:
            is_delete = method == 'DELETE'
            return _DELETE_FLAVOR.bind(nova=self._application) if is_delete else None
        if path['tagged']:
            if method in ('GET', 'HEAD') and '_method' not in query:
                return None
            return _CHANGE_STRING_TAGS.bind(
                server_id=path['tagged'],
                string=path['string'] and routes.decode(path['string']),
                nova=self._application,
            )
        # Whatever the method: Nova's router takes "?_method=POST" for a POST.
        if body := server_create.read(webob.Request(environ)):
            return _CREATE_SERVERS.bind(body=body, nova=self._application)
        return None

    def _guarded_route(self, environ: WSGIEnvironment) -> Route | None:
        if 'keystone.token_auth' in environ and (call := guarded_calls.find(environ)):
            return _GUARDED_CALL.bind(call=call, nova=self._application)
        return None

    def _caller(self, environ: WSGIEnvironment, project_in_path: str | None) -> Caller:
        context = environ['nova.context']
        if project_in_path not in (None, context.project_id):
            raise errors.InvalidInput(
                f"Malformed request URL: the project id '{project_in_path}' is not "
                f"that of the token, '{context.project_id}'"
            )
        token = environ['keystone.token_auth'].user
        caller = self._service.authentication.from_token(context, token)
        header = webob.Request(environ).headers.get(protocol.OPTIONS_HEADER, '')
        return dataclasses.replace(caller, options=wire.options(header))


def filter_factory(global_conf: Any, **local_conf: str) -> Callable[..., TagFilter]:
    return functools.partial(TagFilter, wiring.from_nova_conf())
