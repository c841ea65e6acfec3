"""``POST /servers``: judged before Nova sees it, and tagged before it is answered."""

import contextlib
import datetime
import functools
import json
from collections.abc import Callable
from typing import Any
from wsgiref.types import WSGIApplication

import webob
from oslo_log import log
from oslo_utils import strutils, timeutils

from nova_tags.api.native import tags, wire
from nova_tags.backends import servers
from nova_tags.model import errors, rules
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

LOG = log.getLogger(__name__)

FIELD = 'ec2_tags'
_HINTS = ('os:scheduler_hints', 'OS-SCH-HNT:scheduler_hints')
_MOST_WARNINGS = 5


def read(request: webob.Request) -> dict[str, Any] | None:
    """Return None for a body that makes no server, which is Nova's to refuse."""
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        body = json.loads(request.body)
        if isinstance(body['server'], dict):
            return body
    return None


def create(
    service: Service,
    request: webob.Request,
    caller: Caller,
    body: dict[str, Any],
    nova: WSGIApplication,
) -> webob.Response:
    server, blank = body['server'], request.copy_get()
    asked = _take_tags(request, body)
    strings = server.get('tags') if isinstance(server.get('tags'), list) else []
    birth = service.births.admit(
        caller,
        asked,
        [each for each in strings if isinstance(each, str)],
        str(server.get('name', '')).strip(),
    )

    started = timeutils.utcnow()
    response = request.get_response(nova)
    if response.status_code != 202:
        return response
    created = functools.cache(
        lambda: _created(caller, server, response.json_body, started)
    )
    # A server that would take one of the user's volumes with it is never deleted again.
    must_have_tags = bool(asked) and not _would_delete_given_volume(server)
    if must_have_tags:
        delete = functools.partial(_delete, nova, blank)
        _tag_or_undo(service, caller, created(), birth.tags, delete)
    try:
        if birth.store_is_down and (birth.tags or birth.is_named):
            raise errors.Unavailable('The tag database')
        if birth.tags and not must_have_tags:
            service.tags.tag_new(caller, INSTANCE.name, created(), birth.tags)
        if birth.is_named:
            _name(service, caller, created())
    except Exception as error:
        # Plain Nova would have taken this request, so it is no cause to fail it.
        LOG.warning('New servers lack some of their tags: %r', error)
        lost = 'The tags' if birth.tags and not must_have_tags else 'The Name tag'
        birth.warnings.insert(0, f'{lost} could not be written')
    for each in birth.warnings[:_MOST_WARNINGS]:
        response.headers.add('Warning', f'199 - {json.dumps(each)}')
    return response


def _take_tags(request: webob.Request, body: dict[str, Any]) -> dict[str, str]:
    """Return the tags that are asked for outright, and keep them from Nova.

    A client that can pass on no field of ours, as Horizon, sends JSON in a hint.
    """
    candidates = [*map(body.get, _HINTS), body['server']]
    places = [each for each in candidates if isinstance(each, dict) and FIELD in each]
    asked: dict[str, str] = {}
    for place in places:
        given = place.pop(FIELD)
        if place is not body['server'] and isinstance(given, str):
            with contextlib.suppress(ValueError, RecursionError):
                given = json.loads(given)
        wire.validate({FIELD: given}, {'properties': {FIELD: tags.TAGS_SCHEMA}})
        asked |= given
    if places:
        # Not escaped, which could take the body past Nova's size limit.
        text = json.dumps(body, ensure_ascii=False)
        request.body = text.encode(errors='backslashreplace')
    return asked


def _would_delete_given_volume(server: dict[str, Any]) -> bool:
    """Nova has accepted the request, so the mappings have a valid shape."""
    disks = [
        *server.get('block_device_mapping', ()),
        *server.get('block_device_mapping_v2', ()),
    ]
    return any(
        strutils.bool_from_string(disk.get('delete_on_termination'))
        for disk in disks
        if disk.get('volume_id') or disk.get('source_type') == 'volume'
    )


def _name(service: Service, caller: Caller, created: list[str]) -> None:
    """Nova has the last word on names: it trims them, and numbers several."""
    for server in servers.load(caller.project_id, created):
        name = {rules.NAME_KEY: server.display_name or ''}
        service.tags.tag_new(caller, INSTANCE.name, [server.uuid], name)


def _tag_or_undo(
    service: Service,
    caller: Caller,
    created: list[str],
    tags: dict[str, str],
    delete: Callable[[str], bool],
) -> None:
    try:
        service.tags.tag_new(caller, INSTANCE.name, created, tags)
    except Exception as error:
        # The caller is told that the request failed, so it must leave nothing.
        LOG.error('Deleting %d new servers, for lack of tags: %r', len(created), error)
        if left := [each for each in created if not delete(each)]:
            raise errors.PartlyDone(
                f'The tags could not be written, and these new servers could not be '
                f'deleted again: {", ".join(left)}'
            ) from error
        raise


def _created(
    caller: Caller, asked: Any, answer: Any, since: datetime.datetime
) -> list[str]:
    """Return every new server. Of several, Nova's answer names one at most."""
    first = answer.get('server', {}).get('id')
    if first and all(asked.get(n, 1) in (1, '1') for n in ('min_count', 'max_count')):
        return [first]
    try:
        recent = servers.requested_since(caller.project_id, since)
    except errors.Unavailable as error:
        raise errors.PartlyDone(
            f'Nova has made the servers, but they have no tags: {error} They are '
            f'those of the same reservation as {first or answer["reservation_id"]}.'
        ) from error
    reservations = {each.reservation_id for each in recent if each.uuid == first}
    reservations.add(answer.get('reservation_id'))
    return [each.uuid for each in recent if each.reservation_id in reservations]


def _delete(nova: WSGIApplication, blank: webob.Request, server: str) -> bool:
    request = blank.copy_get()
    request.method, request.query_string = 'DELETE', ''
    request.path_info = f'/servers/{server}'
    return request.get_response(nova).status_code in (204, 404)
