"""``POST /servers`` with ``ec2_tags``, and the Name tag."""

import contextlib
import datetime
import functools
import json
from collections.abc import Callable
from typing import Any
from wsgiref.types import WSGIApplication

import webob
from oslo_log import log
from oslo_utils import timeutils

from nova_tags import conf as options
from nova_tags.api.native import tags, wire
from nova_tags.backends import servers
from nova_tags.model import errors, paging, rules
from nova_tags.resources import lookup
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service

LOG = log.getLogger(__name__)

FIELD = 'ec2_tags'


def concerns_us(service: Service, request: webob.Request) -> bool:
    # A body that is at fault in any other way is Nova's to refuse.
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        if _gives_names(service) or FIELD.encode() in request.body:
            server = json.loads(request.body)['server']
            return isinstance(server, dict) and (
                _gives_names(service) or FIELD in server
            )
    return False


def _gives_names(service: Service) -> bool:
    return service.conf[options.GROUP].tag_servers_with_name


def create(
    service: Service, request: webob.Request, caller: Caller, nova: WSGIApplication
) -> webob.Response:
    body = json.loads(request.body)
    given = body['server'].pop(FIELD, {})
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
    if response.status_code != 202:
        return response
    created = functools.cache(
        lambda: _created(caller, body['server'], response.json_body, started)
    )
    if given:
        _tag_or_undo(
            service, caller, created(), edit, functools.partial(_delete, nova, blank)
        )
    if _gives_names(service) and rules.NAME_KEY not in given:
        try:
            _name(service, caller, created())
        except Exception as error:
            # Nobody asked for this tag, so it is no cause to fail the servers.
            LOG.warning('New servers got no Name tag: %r', error)
            response.headers['Warning'] = '199 - "The Name tag could not be written"'
    return response


def _name(service: Service, caller: Caller, created: list[str]) -> None:
    """Nova has the last word on names: it trims them, and numbers several."""
    for server in servers.load(caller.project_id, created):
        edit = rules.Edit({rules.NAME_KEY: server.display_name or ''})
        service.tags.change(caller, lookup.references([(server.uuid, INSTANCE)]), edit)


def _tag_or_undo(
    service: Service,
    caller: Caller,
    created: list[str],
    edit: rules.Edit,
    delete: Callable[[str], bool],
) -> None:
    try:
        for batch in paging.batches(created, rules.MAX_RESOURCES):
            references = lookup.references([(each, INSTANCE) for each in batch])
            # Someone may have deleted one already.
            service.tags.change(caller, references, edit, skip_missing=True)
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
