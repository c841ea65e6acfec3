"""The handlers of ``/os-ec2-tags``."""

from typing import Any

import webob

from nova_tags import errors, filters, rules, service
from nova_tags.caller import Caller
from nova_tags.native import wire
from nova_tags.resources import lookup, types
from nova_tags.store.tags import Holder, Tags

_FILTERS = {
    'resource_type': 'resource-type',
    'resource_id': 'resource-id',
    'key': 'key',
    'value': 'value',
}
_LIST_PARAMETERS = [*_FILTERS, 'limit', 'marker', 'all_tenants']


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    return {
        'type': 'object',
        'properties': properties,
        'required': required,
        'additionalProperties': False,
    }


_TEXT = {'type': 'string'}
TAGS_SCHEMA = {'type': 'object', 'additionalProperties': _TEXT}
_BATCH_SCHEMA = _object(
    ['resources'],
    resources={
        'type': 'array',
        'minItems': 1,
        'items': _object(['type', 'id'], type=_TEXT, id=_TEXT),
    },
    set=TAGS_SCHEMA,
    remove={'type': 'array', 'items': _TEXT},
)
_PATCH_SCHEMA = _object(
    ['tags'],
    tags={'type': 'object', 'additionalProperties': {'type': ['string', 'null']}},
)


def index(request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.query(request)
    for name, _ in parameters:
        if name not in _LIST_PARAMETERS:
            raise errors.InvalidInput(
                f'Unknown parameter {errors.quoted(name)}. '
                f'Use: {", ".join(_LIST_PARAMETERS)}'
            )
    tags, marker = service.get().list_tags(
        caller,
        [
            filters.Filter(name, request.GET.getall(parameter))
            for parameter, name in _FILTERS.items()
            if parameter in request.GET
        ],
        _limit(request.GET.get('limit', '0')),
        request.GET.get('marker'),
        wire.wants_all_projects(parameters),
    )
    links = []
    if marker:
        following = [p for p in parameters if p[0] != 'marker'] + [('marker', marker)]
        links.append(
            {'rel': 'next', 'href': wire.url_with(request.path_url, following)}
        )
    rows = [{**tag._asdict(), 'ec2_id': service.ec2_id(tag)} for tag in tags]
    return wire.answer({'tags': rows, 'tags_links': links})


def change_many(request: webob.Request, caller: Caller) -> webob.Response:
    body = wire.body(request, _BATCH_SCHEMA)
    if 'set' not in body and 'remove' not in body:
        raise errors.InvalidInput("The request needs 'set', 'remove' or both")
    edit = rules.Edit(
        body.get('set', {}), list(map(rules.Removal, body.get('remove', [])))
    )
    given = [(each['id'], types.named(each['type'])) for each in body['resources']]
    service.get().change(caller, lookup.references(given), edit)
    return webob.Response(status=204)


def show(
    request: webob.Request, caller: Caller, type_name: str, resource_id: str
) -> webob.Response:
    return _view(*service.get().show(caller, _reference(type_name, resource_id)))


def update(
    request: webob.Request, caller: Caller, type_name: str, resource_id: str
) -> webob.Response:
    tags = wire.body(request, _PATCH_SCHEMA)['tags']
    edit = rules.Edit(
        {key: value for key, value in tags.items() if value is not None},
        [rules.Removal(key) for key, value in tags.items() if value is None],
    )
    (change,) = service.get().change(caller, [_reference(type_name, resource_id)], edit)
    return _view(change.holder, change.after)


def clear(
    request: webob.Request, caller: Caller, type_name: str, resource_id: str
) -> webob.Response:
    edit = rules.Edit(remove_all_user_tags=True)
    service.get().change(caller, [_reference(type_name, resource_id)], edit)
    return webob.Response(status=204)


def _limit(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise errors.InvalidInput(
            f'limit must be a whole number, not {errors.quoted(text)}'
        )
    # As in Nova, 0 asks for the largest page.
    return min(int(text) or service.MAX_PAGE_SIZE, service.MAX_PAGE_SIZE)


def _reference(type_name: str, resource_id: str) -> lookup.Reference:
    if reference := lookup.reference(resource_id, types.named(type_name)):
        return reference
    raise errors.NotFound(type_name, [resource_id], type_name)


def _view(holder: Holder, tags: Tags) -> webob.Response:
    return wire.answer(
        {
            'resource_id': holder.resource_id,
            'ec2_id': service.ec2_id(holder),
            'tags': dict(sorted(tags.items())),
        }
    )
