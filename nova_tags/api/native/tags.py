"""The handlers that read and change the tags of given resources."""

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, rules
from nova_tags.model.records import Holder, Tags
from nova_tags.resources import lookup, types
from nova_tags.resources.caller import Caller
from nova_tags.service import Service

TAGS_SCHEMA = {'type': 'object', 'additionalProperties': wire.TEXT}
_TAGS_OR_NULLS = {
    'type': 'object',
    'additionalProperties': {'type': ['string', 'null']},
}
_BATCH_SCHEMA = wire.object_schema(
    ['resources'],
    resources={
        'type': 'array',
        'minItems': 1,
        'items': wire.object_schema(['type', 'id'], type=wire.TEXT, id=wire.TEXT),
    },
    set=TAGS_SCHEMA,
    remove={'type': 'array', 'items': wire.TEXT},
    expect=_TAGS_OR_NULLS,
)
_PATCH_SCHEMA = wire.object_schema(['tags'], tags=_TAGS_OR_NULLS)
_PREVIEW_SCHEMA = wire.object_schema(
    ['changes'],
    changes={
        'type': 'array',
        'items': wire.object_schema(
            ['type', 'id', 'tags'], type=wire.TEXT, id=wire.TEXT, tags=_TAGS_OR_NULLS
        ),
    },
)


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


def preview(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    changes = wire.body(request, _PREVIEW_SCHEMA)['changes']
    if len(changes) > rules.MAX_RESOURCES:
        raise errors.TooManyResources(
            f'A preview can have at most {rules.MAX_RESOURCES} changes'
        )
    edits = {}
    refusals: dict[int, errors.TagError | None] = {}
    for index, each in enumerate(changes):
        try:
            reference = _reference(each['type'], each['id'])
            edits[index] = reference, rules.Edit.of(each['tags'])
        except errors.TagError as error:
            refusals[index] = error
    refusals.update(
        zip(edits, service.tags.rehearse(caller, list(edits.values())), strict=True)
    )
    problems = [
        {'index': index, 'reason': refusal.reason, 'message': str(refusal)}
        for index, refusal in sorted(refusals.items())
        if refusal
    ]
    return wire.answer({'problems': problems})


def show(
    service: Service,
    request: webob.Request,
    caller: Caller,
    type_name: str,
    resource_id: str,
) -> webob.Response:
    reference = _reference(type_name, resource_id)
    if moment := wire.time(wire.query(request), 'at'):
        return _view(*service.history.tags_at(caller, reference, moment))
    return _view(*service.tags.show(caller, reference))


def update(
    service: Service,
    request: webob.Request,
    caller: Caller,
    type_name: str,
    resource_id: str,
) -> webob.Response:
    edit = rules.Edit.of(wire.body(request, _PATCH_SCHEMA)['tags'])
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
