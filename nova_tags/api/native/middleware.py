"""Takes the requests that concern tags, and passes every other on untouched."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import webob

from nova_tags import client
from nova_tags.api.native import info, listing, server_create, server_list, tags, wire
from nova_tags.model import errors
from nova_tags.resources.caller import Caller
from nova_tags.service import Service, wiring

Handler = Callable[[Service, webob.Request, Caller], webob.Response]

# Nova allows a project id before any path and a format after it.
_PATH = re.compile(
    r'(?:/(?P<project>[0-9a-f-]+))?'
    r'/(?:os-ec2-tags(?P<tags>.*?)|servers(?P<servers>|/detail))(?:\.json)?/?',
    re.S,
)
_TAG_ROUTES: dict[str, dict[str, Callable[..., webob.Response]]] = {
    '': {'GET': listing.tags, 'POST': tags.change_many},
    '/info': {'GET': info.show},
    '/resources': {'GET': listing.resources},
    '/summary': {'GET': listing.summary},
    '/([^/]+)/([^/]+)': {'GET': tags.show, 'PATCH': tags.update, 'DELETE': tags.clear},
}


class TagFilter:
    def __init__(self, service: Service, application: WSGIApplication) -> None:
        self._application = application
        self._service = service

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        path = _PATH.fullmatch(environ.get('PATH_INFO', ''))
        if not (path and (handler := self._route(path, environ))):
            return self._application(environ, start_response)
        try:
            caller = self._caller(environ, path['project'])
            response = handler(self._service, webob.Request(environ), caller)
        except errors.TagError as error:
            response = wire.refusal(error)
        response.headers[client.MARK_HEADER] = '1'
        return response(environ, start_response)

    def _route(self, path: re.Match[str], environ: WSGIEnvironment) -> Handler | None:
        if path['tags'] is not None:
            return functools.partial(_dispatch, path['tags'])
        if environ['REQUEST_METHOD'] == 'GET' and server_list.has_tag_parameters(
            environ.get('QUERY_STRING', '')
        ):
            action = 'detail' if path['servers'] else 'index'
            return functools.partial(server_list.narrowed, action=action)
        if (
            environ['REQUEST_METHOD'] == 'POST'
            and not path['servers']
            and server_create.concerns_us(self._service, webob.Request(environ))
        ):
            return functools.partial(server_create.create, nova=self._application)
        return None

    def _caller(self, environ: WSGIEnvironment, project_in_path: str | None) -> Caller:
        context = environ['nova.context']
        if project_in_path not in (None, context.project_id):
            raise errors.InvalidInput(
                f"Malformed request URL: the project id '{project_in_path}' is not "
                f"that of the token, '{context.project_id}'"
            )
        token = environ['keystone.token_auth'].user
        return self._service.caller(context, token, self._service.cloud.budget())


def _dispatch(
    path: str, service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    for pattern, methods in _TAG_ROUTES.items():
        if found := re.fullmatch(pattern, path):
            if handler := methods.get(request.method):
                return handler(service, request, caller, *found.groups())
            response = wire.fault(
                405,
                'InvalidHttpRequest',
                'The method is not allowed for this resource.',
            )
            response.allow = list(methods)
            return response
    return wire.fault(404, 'InvalidAction', 'The resource could not be found.')


def filter_factory(global_conf: Any, **local_conf: str) -> Callable[..., TagFilter]:
    return functools.partial(TagFilter, wiring.from_nova_conf())
