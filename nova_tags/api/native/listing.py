"""The handlers that list: tags, resources, and the keys and values in use."""

from collections.abc import Collection

import webob

from nova_tags.api.native import wire
from nova_tags.model import filters, resource_types
from nova_tags.model.records import flatten
from nova_tags.model.text import normalize
from nova_tags.providers.caller import Caller
from nova_tags.service import Service
from nova_tags.service.inventory import Entry

_ROW_FILTERS = {**wire.IDENTITY, 'key': 'key', 'value': 'value'}


def tags(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*_ROW_FILTERS, *wire.PAGING, 'all_tenants'])
    found, marker = service.tags.search(
        wire.scoped(service, caller, parameters),
        wire.filters_from(request, _ROW_FILTERS),
        wire.limit(request),
        request.GET.get('marker'),
    )
    rows = [
        {**tag._asdict(), 'ec2_id': resource_types.ec2_id(tag)}
        for tag in flatten(found)
    ]
    return wire.page(request, 'tags', rows, marker)


def resources(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    parameters = wire.known_query(
        request,
        [*wire.IDENTITY, 'name', *wire.PAGING, 'all_tenants'],
        filters.is_selector,
    )
    caller = wire.scoped(service, caller, parameters)
    found, marker = service.inventory.resources(
        caller,
        wire.identity(request),
        set(request.GET.getall('name')),
        wire.selectors(parameters),
        wire.limit(request),
        request.GET.get('marker'),
    )
    rows = [_resource_view(entry, caller) for entry in found]
    return wire.page(request, 'resources', rows, marker)


def sorted_resources(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    """A page for people: by name or by type, with the count of all that match."""
    known = [*wire.IDENTITY, *wire.SORTED_PAGE, 'all_tenants']
    parameters = wire.known_query(request, known, filters.is_selector)
    caller = wire.scoped(service, caller, parameters)
    page, count = wire.sorted_page(request).select(
        service.inventory.all_resources(
            caller, wire.identity(request), wire.selectors(parameters)
        )
    )
    rows = [_resource_view(entry, caller) for entry in page]
    return wire.answer({'resources': rows, 'count': count})


def _resource_view(entry: Entry, caller: Caller) -> dict[str, object]:
    return {
        **wire.resource_fields(entry.resource_key, caller.scope.is_all_projects),
        'name': entry.name,
        'tags': entry.tags,
        'parent_ids': entry.parent_ids,
    }


def summary(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*_ROW_FILTERS, 'all_tenants'])
    caller = wire.scoped(service, caller, parameters)
    counts = service.inventory.summary(caller, wire.filters_from(request, _ROW_FILTERS))
    keys = []
    for key in _sort_alike_together(counts):
        values = []
        for value in _sort_alike_together(counts[key]):
            by_project = counts[key][value]
            row = {'value': value, 'count': by_project.total()}
            if caller.scope.is_all_projects:
                row['projects'] = by_project
            values.append(row)
        total = sum(by_project.total() for by_project in counts[key].values())
        keys.append({'key': key, 'count': total, 'values': values})
    return wire.answer({'keys': keys})


def _sort_alike_together(texts: Collection[str]) -> list[str]:
    return sorted(texts, key=lambda text: (normalize(text), text))
