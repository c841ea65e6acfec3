"""The handlers for the history, undo and usage."""

import dataclasses
from typing import Any

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, times
from nova_tags.model.history import Record
from nova_tags.resources.caller import Caller
from nova_tags.service import Service

_FILTERS = [*wire.IDENTITY, 'key', 'user_id', 'request_id', 'since', 'until']
_UNDO_SCHEMA = wire.object_schema(['request_id'], request_id=wire.TEXT)


def index(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*_FILTERS, *wire.PAGING, 'all_tenants'])
    records, marker = service.history.search(
        caller,
        wire.identity(request),
        keys=request.GET.getall('key'),
        user_ids=request.GET.getall('user_id'),
        request_ids=request.GET.getall('request_id'),
        since=wire.time(parameters, 'since'),
        until=wire.time(parameters, 'until'),
        all_projects=wire.wants_all_projects(parameters),
        limit=wire.limit(request),
        marker=request.GET.get('marker'),
    )
    return wire.page(request, 'changes', list(map(_view, records)), marker)


def undo(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    request_id = wire.body(request, _UNDO_SCHEMA)['request_id']
    records, skipped = service.history.undo(caller, request_id)
    why = "it is deleted, or no longer the project's"
    return wire.answer(
        {
            'changes': list(map(_view, records)),
            'skipped': [{**wire.naming(h), 'key': k, 'why': why} for h, k in skipped],
        }
    )


def usage(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(
        request, ['key', 'start', 'end', 'restate', 'all_tenants']
    )
    if len(request.GET.getall('key')) != 1:
        raise errors.InvalidInput('Give one key, by whose values to split the hours')
    all_projects = wire.wants_all_projects(parameters)
    start, end, hours, warnings = service.usage.report(
        caller,
        request.GET['key'],
        wire.time(parameters, 'start'),
        wire.time(parameters, 'end'),
        wire.flag(parameters, 'restate'),
        all_projects,
    )
    rows = [
        {'value': value, **dataclasses.asdict(hours[project_id, value])}
        | ({'project_id': project_id} if all_projects else {})
        for project_id, value in sorted(hours, key=lambda k: (k[0], k[1] is None, k[1]))
    ]
    period = {'start': times.text(start), 'end': times.text(end)}
    return wire.answer({'usage': rows, **period, 'warnings': warnings})


def _view(record: Record) -> dict[str, Any]:
    return {
        'changed_at': times.text(record.changed_at),
        **wire.naming(record.holder),
        'key': record.key,
        'before': record.before,
        'after': record.after,
        **record.origin._asdict(),
    }
