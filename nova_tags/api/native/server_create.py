"""``POST /servers`` with ``ec2_tags``."""

import contextlib
import datetime
import json
from typing import Any
from wsgiref.types import WSGIApplication

import webob
from oslo_log import log
from oslo_utils import timeutils

from nova_tags.api.native import tags, wire
from nova_tags.backends import servers
from nova_tags.model import errors, paging, rules
from nova_tags.resources import lookup
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

LOG = log.getLogger(__name__)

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
    started = timeutils.utcnow()
    response = request.get_response(nova)
    if response.status_code != 202 or not given:
        return response

    created = _created(caller, body['server'], response.json_body, started)
    try:
        for batch in paging.batches(created, rules.MAX_RESOURCES):
            references = lookup.references([(each, INSTANCE) for each in batch])
            # Someone may have deleted one already.
            service.tags.change(caller, references, edit, skip_missing=True)
    except Exception as error:
        # The caller is told that the request failed, so it must leave nothing.
        LOG.error('Deleting %d new servers, for lack of tags: %r', len(created), error)
        if left := [each for each in created if not _delete(nova, blank, each)]:
            raise errors.PartlyDone(
                f'The tags could not be written, and these new servers could not be '
                f'deleted again: {", ".join(left)}'
            ) from error
        raise
    return response


def _created(
    caller: Caller, asked: Any, answer: Any, since: datetime.datetime
) -> list[str]:
    """Return every new server. Of several, Nova's answer names one at most."""
    first = answer.get('server', {}).get('id')
    if first and not asked.keys() & {'min_count', 'max_count'}:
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
    request.path_info = (
        f'{request.path_info.rpartition("/servers")[0]}/servers/{server}'
    )
    return request.get_response(nova).status_code in (204, 404)
