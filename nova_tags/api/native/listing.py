"""The handlers that list: tags, resources, and the keys and values in use."""

from collections.abc import Collection

import webob

from nova_tags.api.native import wire
from nova_tags.model import filters
from nova_tags.resources import types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service

_ROW_FILTERS = {**wire.IDENTITY, 'key': 'key', 'value': 'value'}


def tags(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*_ROW_FILTERS, *wire.PAGING, 'all_tenants'])
    found, marker = service.tags.list_tags(
        caller,
        wire.filters_from(request, _ROW_FILTERS),
        wire.limit(request),
        request.GET.get('marker'),
        wire.wants_all_projects(parameters),
    )
    rows = [{**tag._asdict(), 'ec2_id': types.ec2_id(tag)} for tag in found]
    return wire.page(request, 'tags', rows, marker)


def resources(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    parameters = wire.known_query(
        request,
        [*wire.IDENTITY, 'name', *wire.PAGING, 'all_tenants'],
        filters.is_selector,
    )
    all_projects = wire.wants_all_projects(parameters)
    found, marker = service.inventory.resources(
        caller,
        wire.identity(request),
        set(request.GET.getall('name')),
        wire.selectors(parameters),
        wire.limit(request),
        request.GET.get('marker'),
        all_projects,
    )
    rows = [
        {**wire.naming(holder, all_projects), 'name': name, 'tags': held}
        for holder, name, held in found
    ]
    return wire.page(request, 'resources', rows, marker)


def summary(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*_ROW_FILTERS, 'all_tenants'])
    all_projects = wire.wants_all_projects(parameters)
    counts = service.inventory.summary(
        caller, wire.filters_from(request, _ROW_FILTERS), all_projects
    )
    keys = [
        {
            'key': key,
            'count': sum(each.total() for each in counts[key].values()),
            'values': [
                {'value': value, 'count': counts[key][value].total()}
                | ({'projects': counts[key][value]} if all_projects else {})
                for value in _alike_together(counts[key])
            ],
        }
        for key in _alike_together(counts)
    ]
    return wire.answer({'keys': keys})


def _alike_together(texts: Collection[str]) -> list[str]:
    return sorted(texts, key=lambda text: (text.casefold().strip(), text))
