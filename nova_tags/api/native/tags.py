"""The handlers that read and change the tags of given resources."""

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, resource_types, rules
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.providers import lookup, registry
from nova_tags.providers.caller import Caller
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
_CHANGES_SCHEMA = wire.object_schema(
    ['changes'],
    changes={
        'type': 'array',
        'items': wire.object_schema(
            ['type', 'id', 'tags'],
            type=wire.TEXT,
            id=wire.TEXT,
            tags=_TAGS_OR_NULLS,
            expect=_TAGS_OR_NULLS,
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
    given = [
        (resource['id'], registry.get(resource['type']))
        for resource in body['resources']
    ]
    caller = _scoped(service, request, caller)
    service.tags.change(caller, lookup.references(given), edit)
    return webob.Response(status=204)


def preview(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    return change_each(service, request, caller, dry_run=True)


def change_each(
    service: Service, request: webob.Request, caller: Caller, dry_run: bool = False
) -> webob.Response:
    changes = wire.body(request, _CHANGES_SCHEMA)['changes']
    if len(changes) > rules.MAX_RESOURCES:
        raise errors.TooManyResources(
            f'A request can have at most {rules.MAX_RESOURCES} changes'
        )
    edits = {}
    refusals: dict[int, errors.TagError | None] = {}
    for index, change in enumerate(changes):
        try:
            reference = lookup.typed_reference(change['type'], change['id'])
            edit = rules.Edit.of(change['tags'], change.get('expect'))
            edits[index] = reference, edit
        except errors.TagError as error:
            refusals[index] = error
    caller = _scoped(service, request, caller)
    outcomes = service.tags.change_each(caller, list(edits.values()), dry_run)
    refusals.update(zip(edits, outcomes, strict=True))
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
    caller = _scoped(service, request, caller)
    reference = lookup.typed_reference(type_name, resource_id)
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
    caller = _scoped(service, request, caller)
    (change,) = service.tags.change(
        caller, [lookup.typed_reference(type_name, resource_id)], edit
    )
    return _view(change.resource_key, change.after)


def clear(
    service: Service,
    request: webob.Request,
    caller: Caller,
    type_name: str,
    resource_id: str,
) -> webob.Response:
    edit = rules.Edit(remove_all_user_tags=True)
    caller = _scoped(service, request, caller)
    service.tags.change(caller, [lookup.typed_reference(type_name, resource_id)], edit)
    return webob.Response(status=204)


def _scoped(service: Service, request: webob.Request, caller: Caller) -> Caller:
    """With ``all_tenants``, an admin means the owner's tags on a shared resource."""
    return wire.scoped(service, caller, wire.query(request))


def _view(resource_key: ResourceKey, tags: Tags) -> webob.Response:
    return wire.answer(
        {
            'resource_id': resource_key.resource_id,
            'ec2_id': resource_types.ec2_id(resource_key),
            'tags': dict(sorted(tags.items())),
        }
    )
