"""The handlers for the history and undo."""

from typing import Any

import webob

from nova_tags.api.native import wire
from nova_tags.model import times
from nova_tags.model.history import Record
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

_FILTERS = [
    *wire.IDENTITY,
    *('name', 'key', 'user', 'user_id', 'request_id', 'since', 'until'),
    'project_id',
]
_UNDO_SCHEMA = wire.object_schema(
    ['request_id'],
    request_id=wire.TEXT,
    skip_changed=wire.BOOLEAN,
    dry_run=wire.BOOLEAN,
    marker=wire.TEXT,
)


def index(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*_FILTERS, *wire.PAGING, 'all_tenants'])
    caller = wire.scoped_to_project(service, caller, parameters)
    records, marker = service.history.search(
        caller,
        wire.identity(request),
        keys=request.GET.getall('key'),
        names=request.GET.getall('name'),
        users=[*request.GET.getall('user'), *request.GET.getall('user_id')],
        request_ids=request.GET.getall('request_id'),
        since=wire.time(parameters, 'since'),
        until=wire.time(parameters, 'until'),
        limit=wire.limit(request),
        marker=request.GET.get('marker'),
    )
    return wire.page(request, 'changes', list(map(_view, records)), marker)


def undo(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    undone = service.undo.undo(caller, **wire.body(request, _UNDO_SCHEMA))
    skipped = [
        {**wire.resource_fields(resource), 'name': name, 'key': key, 'why': why}
        for resource, name, key, why in undone.skipped
    ]
    changes = list(map(_view, undone.records))
    return wire.answer(
        {'changes': changes, 'skipped': skipped, 'marker': undone.marker}
    )


def _view(record: Record) -> dict[str, Any]:
    origin = record.origin._asdict()
    del origin['is_creation']
    return {
        'changed_at': times.text(record.changed_at),
        **wire.resource_fields(record.resource_key),
        'name': record.name,
        'key': record.key,
        'before': record.before,
        'after': record.after,
        **origin,
    }
