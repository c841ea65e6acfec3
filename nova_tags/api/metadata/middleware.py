"""Adds ``meta-data/tags`` to Nova's metadata service, and passes all else on."""

import functools
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import webob
import webob.exc
from oslo_log import log

from nova_tags.model import errors
from nova_tags.model.records import Tags
from nova_tags.service import guest_access, wiring

LOG = log.getLogger(__name__)

# Given a project and a server, returns the tags, or None if its guest may not see them.
Reader = Callable[[str, str], Tags | None]

# Nova offers versions up to 2009, and cloud-init asks for later ones too.
_VERSION = rb'(?:latest|1\.0|\d{4}-\d\d-\d\d)'
_TAGS = rb'(?P<tags>/tags(?P<instance>/instance(?:/(?P<key>.+))?)?)'
_PATH = re.compile(rb'(?:/ec2)?/%s/meta-data%s?' % (_VERSION, _TAGS), re.S)
_IDENTITY = '/openstack/latest/meta_data.json'


class MetadataFilter:
    def __init__(self, read: Reader, application: WSGIApplication) -> None:
        self._read = read
        self._nova = application

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        given = environ.get('PATH_INFO', '').encode('latin-1')
        if not (path := _PATH.fullmatch(posixpath.normpath(given))):
            return self._nova(environ, start_response)
        request = webob.Request(environ)
        response = self._tags(request, path) if path['tags'] else self._index(request)
        return response(environ, start_response)

    def _index(self, request: webob.Request) -> webob.Response:
        """Nova's own list, whatever becomes of our entry in it."""
        response = request.get_response(self._nova)
        if response.status_code == 200 and isinstance(self._look_up(request), dict):
            response.body += b'\ntags/'
        return response

    def _tags(self, request: webob.Request, path: re.Match[bytes]) -> webob.Response:
        tags = self._look_up(request)
        if isinstance(tags, webob.Response):
            return tags
        if path['key']:
            text = tags.get(path['key'].decode(errors='surrogateescape'))
        elif path['instance']:
            text = '\n'.join(sorted(filter(guest_access.is_listed, tags)))
        else:
            text = 'instance/'
        if text is None:
            return webob.exc.HTTPNotFound()
        # Neutron's proxy encodes the answer by its charset.
        return webob.Response(text=text, content_type='text/plain', charset='UTF-8')

    def _look_up(self, request: webob.Request) -> Tags | webob.Response:
        """Return the guest's tags, or the refusal."""
        # Only Nova knows which headers to believe, so it is asked who is calling.
        question = request.copy_get()
        question.path_info = _IDENTITY
        try:
            answer = question.get_response(self._nova)
            if answer.status_code != 200:
                return answer
            guest = answer.json_body
            tags = self._read(guest['project_id'], guest['uuid'])
        except Exception as error:
            if not isinstance(error, errors.Unavailable):
                LOG.exception("A guest's tags could not be read")
            return webob.exc.HTTPServiceUnavailable(headers={'Retry-After': '1'})
        return webob.exc.HTTPNotFound() if tags is None else tags


def _unavailable(project_id: str, uuid: str) -> Tags | None:
    raise errors.Unavailable('nova-tags')


def filter_factory(
    global_conf: Any, **local_conf: str
) -> Callable[..., MetadataFilter]:
    read: Reader
    try:
        read = wiring.from_nova_conf().guest_access.tags_seen_by
    except Exception:
        # A metadata service in a cell may not know the API database, for one.
        LOG.exception('Guests cannot read their tags until this is put right')
        read = _unavailable
    return functools.partial(MetadataFilter, read)
