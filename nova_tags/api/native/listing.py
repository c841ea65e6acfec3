"""The handlers that list: tags, resources, and the keys and values in use."""

from collections.abc import Callable, Collection
from typing import Any

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, filters, paging
from nova_tags.resources import types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service

_IDENTITY = {'resource_type': 'resource-type', 'resource_id': 'resource-id'}
_ROW_FILTERS = {**_IDENTITY, 'key': 'key', 'value': 'value'}
_PAGING = ['limit', 'marker']


def tags(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = _parameters(request, [*_ROW_FILTERS, *_PAGING, 'all_tenants'])
    found, marker = service.tags.list_tags(
        caller,
        _filters(request, _ROW_FILTERS),
        _limit(request),
        request.GET.get('marker'),
        wire.wants_all_projects(parameters),
    )
    rows = [{**tag._asdict(), 'ec2_id': types.ec2_id(tag)} for tag in found]
    return _page(request, 'tags', rows, marker)


def resources(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    parameters = _parameters(
        request, [*_IDENTITY, 'name', *_PAGING], filters.is_selector
    )
    # A mistyped type must not pass for one that has nothing to report.
    for type_name in request.GET.getall('resource_type'):
        types.named(type_name)
    found, marker = service.inventory.resources(
        caller,
        _filters(request, _IDENTITY),
        set(request.GET.getall('name')),
        wire.selectors(parameters),
        _limit(request),
        request.GET.get('marker'),
    )
    rows = [
        {
            'resource_type': holder.resource_type,
            'resource_id': holder.resource_id,
            'ec2_id': types.ec2_id(holder),
            'name': name,
            'tags': held,
        }
        for holder, name, held in found
    ]
    return _page(request, 'resources', rows, marker)


def summary(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = _parameters(request, [*_ROW_FILTERS, 'all_tenants'])
    counts = service.inventory.summary(
        caller, _filters(request, _ROW_FILTERS), wire.wants_all_projects(parameters)
    )
    keys = [
        {
            'key': key,
            'count': counts[key].total(),
            'values': [
                {'value': value, 'count': counts[key][value]}
                for value in _alike_together(counts[key])
            ],
        }
        for key in _alike_together(counts)
    ]
    return wire.answer({'keys': keys})


def _alike_together(texts: Collection[str]) -> list[str]:
    return sorted(texts, key=lambda text: (text.casefold().strip(), text))


def _parameters(
    request: webob.Request, known: list[str], also: Callable[[str], bool] | None = None
) -> wire.Query:
    parameters = wire.query(request)
    for name, _ in parameters:
        if name not in known and not (also and also(name)):
            raise errors.InvalidInput(
                f'Unknown parameter {errors.quoted(name)}. Use: {", ".join(known)}'
            )
    return parameters


def _filters(request: webob.Request, names: dict[str, str]) -> list[filters.Filter]:
    return [
        filters.Filter(name, request.GET.getall(parameter))
        for parameter, name in names.items()
        if parameter in request.GET
    ]


def _limit(request: webob.Request) -> int:
    text = request.GET.get('limit', '0')
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise errors.InvalidInput(
            f'limit must be a whole number, not {errors.quoted(text)}'
        )
    # As in Nova, 0 asks for the largest page.
    return min(int(text) or paging.MAX_PAGE_SIZE, paging.MAX_PAGE_SIZE)


def _page(
    request: webob.Request, collection: str, rows: list[Any], marker: str | None
) -> webob.Response:
    links = []
    if marker:
        kept = [pair for pair in request.GET.items() if pair[0] != 'marker']
        href = wire.url_with(request.path_url, [*kept, ('marker', marker)])
        links.append({'rel': 'next', 'href': href})
    return wire.answer({collection: rows, f'{collection}_links': links})
