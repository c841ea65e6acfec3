"""The handlers that read and change the tags of given resources."""

from typing import Any

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, rules
from nova_tags.model.records import Holder, Tags
from nova_tags.resources import lookup, types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service


def _object(required: list[str], **properties: Any) -> dict[str, Any]:
    return {
        'type': 'object',
        'properties': properties,
        'required': required,
        'additionalProperties': False,
    }


_TEXT = {'type': 'string'}
TAGS_SCHEMA = {'type': 'object', 'additionalProperties': _TEXT}
_TAGS_OR_NULLS = {
    'type': 'object',
    'additionalProperties': {'type': ['string', 'null']},
}
_BATCH_SCHEMA = _object(
    ['resources'],
    resources={
        'type': 'array',
        'minItems': 1,
        'items': _object(['type', 'id'], type=_TEXT, id=_TEXT),
    },
    set=TAGS_SCHEMA,
    remove={'type': 'array', 'items': _TEXT},
    expect=_TAGS_OR_NULLS,
)
_PATCH_SCHEMA = _object(['tags'], tags=_TAGS_OR_NULLS)


def change_many(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    body = wire.body(request, _BATCH_SCHEMA)
    if 'set' not in body and 'remove' not in body:
        raise errors.InvalidInput("The request needs 'set', 'remove' or both")
    removals = [rules.Removal(key) for key in body.get('remove', [])]
    edit = rules.Edit(body.get('set', {}), removals, expect=body.get('expect', {}))
    given = [(each['id'], types.named(each['type'])) for each in body['resources']]
    service.tags.change(caller, lookup.references(given), edit)
    return webob.Response(status=204)


def show(
    service: Service,
    request: webob.Request,
    caller: Caller,
    type_name: str,
    resource_id: str,
) -> webob.Response:
    return _view(*service.tags.show(caller, _reference(type_name, resource_id)))


def update(
    service: Service,
    request: webob.Request,
    caller: Caller,
    type_name: str,
    resource_id: str,
) -> webob.Response:
    tags = wire.body(request, _PATCH_SCHEMA)['tags']
    edit = rules.Edit(
        {key: value for key, value in tags.items() if value is not None},
        [rules.Removal(key) for key, value in tags.items() if value is None],
    )
    (change,) = service.tags.change(caller, [_reference(type_name, resource_id)], edit)
    return _view(change.holder, change.after)


def clear(
    service: Service,
    request: webob.Request,
    caller: Caller,
    type_name: str,
    resource_id: str,
) -> webob.Response:
    edit = rules.Edit(remove_all_user_tags=True)
    service.tags.change(caller, [_reference(type_name, resource_id)], edit)
    return webob.Response(status=204)


def _reference(type_name: str, resource_id: str) -> lookup.Reference:
    stated = types.named(type_name)
    if reference := lookup.reference(resource_id, stated):
        return reference
    raise errors.NotFound(stated.error_code, [resource_id], type_name)


def _view(holder: Holder, tags: Tags) -> webob.Response:
    return wire.answer(
        {
            'resource_id': holder.resource_id,
            'ec2_id': types.ec2_id(holder),
            'tags': dict(sorted(tags.items())),
        }
    )
