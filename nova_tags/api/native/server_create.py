"""``POST /servers`` with ``ec2_tags``."""

import contextlib
import json
from typing import Any
from urllib import parse
from wsgiref.types import WSGIApplication

import webob

from nova_tags.api.native import tags, wire
from nova_tags.backends import servers
from nova_tags.model import errors, paging, rules
from nova_tags.resources import lookup
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

FIELD = 'ec2_tags'


def has_tags(request: webob.Request) -> bool:
    # A body that is at fault in any other way is Nova's to refuse.
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        server = FIELD.encode() in request.body and json.loads(request.body)['server']
        return isinstance(server, dict) and FIELD in server
    return False


def create(
    service: Service, request: webob.Request, caller: Caller, nova: WSGIApplication
) -> webob.Response:
    body = json.loads(request.body)
    given = body['server'].pop(FIELD)
    wire.validate({FIELD: given}, {'properties': {FIELD: tags.TAGS_SCHEMA}})
    edit = rules.Edit(given)
    if given:
        service.tags.check(caller, edit)
        service.tags.check_store()

    blank = request.copy_get()
    # Not escaped, which could take the body past Nova's size limit.
    request.body = json.dumps(body, ensure_ascii=False).encode(
        errors='backslashreplace'
    )
    response = request.get_response(nova)
    if response.status_code != 202 or not given:
        return response

    created = _created(caller, body['server'], response.json_body, blank, nova)
    try:
        for batch in paging.batches(created, rules.MAX_RESOURCES):
            references = lookup.references([(each, INSTANCE) for each in batch])
            # Someone may have deleted one already.
            service.tags.change(caller, references, edit, skip_missing=True)
    except errors.Unavailable:
        # The caller is told that the request failed, so it must leave nothing.
        for each in created:
            _ask(nova, blank, 'DELETE', f'/{each}')
        raise
    return response


def _created(
    caller: Caller, asked: Any, answer: Any, blank: webob.Request, nova: WSGIApplication
) -> list[str]:
    """Return every new server. Of several, Nova's answer names one at most."""
    if not (reservation := answer.get('reservation_id')):
        first = answer['server']['id']
        several = asked.keys() & {'min_count', 'max_count'}
        if not (loaded := several and servers.load(caller.project_id, [first])):
            return [first]
        reservation = loaded[0].reservation_id
    found: list[str] = []
    while True:
        query = {
            'reservation_id': reservation,
            **({'marker': found[-1]} if found else {}),
        }
        page = _ask(nova, blank, 'GET', '', parse.urlencode(query))
        if page.status_code != 200:
            raise errors.Unavailable(
                f'The list of servers in reservation {reservation}'
            )
        found += [server['id'] for server in page.json_body['servers']]
        if 'servers_links' not in page.json_body:
            return found


def _ask(
    nova: WSGIApplication, blank: webob.Request, method: str, path: str, query: str = ''
) -> webob.Response:
    request = blank.copy_get()
    request.method, request.query_string = method, query
    request.path_info = request.path_info.rpartition('/servers')[0] + '/servers' + path
    return request.get_response(nova)
