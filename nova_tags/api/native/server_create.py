"""``POST /servers``: checked before Nova sees it, and tagged before it is answered."""

import contextlib
import functools
import json
from collections.abc import Callable
from typing import Any
from wsgiref.types import WSGIApplication

import webob
from oslo_log import log
from oslo_utils import strutils

from nova_tags import faults
from nova_tags.api.native import tags, wire
from nova_tags.model import errors, protocol
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, rollback
from nova_tags.service.launch_admission import Admission
from nova_tags.service.launches import Accepted, Recorded

LOG = log.getLogger(__name__)

FIELD = protocol.SERVER_TAGS_FIELD
_HINTS = ('os:scheduler_hints', 'OS-SCH-HNT:scheduler_hints')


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
    server, blank_request = body['server'], request.copy_get()
    asked = _take_tags(request, body)
    strings = server.get('tags') if isinstance(server.get('tags'), list) else []
    admission = service.launch_admission.admit(
        caller,
        asked,
        [string for string in strings if isinstance(string, str)],
        str(server.get('name', '')).strip(),
    )
    launch = admission.launch
    recorded = service.launches.record(admission)

    response = request.get_response(nova)
    if response.status_code != 202:
        # After an error of its own, Nova may have made servers all the same.
        if response.status_code < 500:
            service.launches.discard(launch, recorded)
        return response

    warnings = []
    if recorded is Recorded.IN_SPOOL:
        warnings = [_written_later(admission)]
    elif launch.has_tags and recorded is Recorded.NOWHERE:
        warnings = ['The tags could not be written. Set them again later']
    elif not admission.database_is_down:
        accepted = _accepted(server, response.json_body)
        delete = functools.partial(_delete_server, blank_request, nova)
        warnings = _tag_or_undo(service, admission, accepted, server, delete)
    faults.add_warnings(response, [*warnings, *admission.warnings])
    return response


def _accepted(requested: dict[str, Any], answer: dict[str, Any]) -> Accepted:
    least = int(requested.get('min_count', 1))
    most = int(requested.get('max_count', least))
    return Accepted(
        answer.get('server', {}).get('id'),
        answer.get('reservation_id'),
        least if least == most else None,
    )


def _tag_or_undo(
    service: Service,
    admission: Admission,
    accepted: Accepted,
    requested: dict[str, Any],
    delete: Callable[[str], bool],
) -> list[str]:
    """Return warnings for the answer, or delete the servers and raise."""
    try:
        service.launches.finish(admission, accepted)
        return []
    except Exception as error:
        is_refused = isinstance(error, errors.PolicyViolation)
        must_undo = admission.needs_tags or is_refused
        if must_undo and not _would_delete_given_volume(requested):
            # The caller is told that the request failed, so it must leave nothing.
            left = service.launches.undo(admission.launch, accepted, delete)
            rollback.fail(error, left)
        request_id = admission.launch.request_id
        LOG.error('The servers of the request %s lack tags: %r', request_id, error)
        return [str(error) if is_refused else _written_later(admission)]


def _would_delete_given_volume(requested: dict[str, Any]) -> bool:
    """Nova has accepted the request, so the mappings have a valid shape."""
    disks = [
        *requested.get('block_device_mapping', ()),
        *requested.get('block_device_mapping_v2', ()),
    ]
    return any(
        strutils.bool_from_string(disk.get('delete_on_termination'))
        for disk in disks
        if disk.get('volume_id') or disk.get('source_type') == 'volume'
    )


def _delete_server(
    blank_request: webob.Request, nova: WSGIApplication, uuid: str
) -> bool:
    request = blank_request.copy_get()
    request.method, request.query_string = 'DELETE', ''
    request.path_info = f'/servers/{uuid}'
    return request.get_response(nova).status_code in (204, 404)


def _written_later(admission: Admission) -> str:
    missing = 'The tags' if admission.launch.tags else 'The Name tag'
    return f'{missing} could not be written yet, and will be written later'


def _take_tags(request: webob.Request, body: dict[str, Any]) -> dict[str, str]:
    """Return the tags that are asked for outright, and keep them from Nova.

    A client that can pass on no field of ours, as Horizon, sends JSON in a hint.
    """
    candidates = [*map(body.get, _HINTS), body['server']]
    places = [
        place for place in candidates if isinstance(place, dict) and FIELD in place
    ]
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
