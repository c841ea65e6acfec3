"""The handlers that the filter in Cinder calls."""

from typing import Any

import webob

from nova_tags.api.native import tags, wire
from nova_tags.model.records import ResourceKey
from nova_tags.providers.caller import Caller
from nova_tags.service import Service
from nova_tags.service.metadata_tags import NewResource

_TEXT_OR_NULL = {'type': ['string', 'null']}
_NEW_SCHEMA = wire.object_schema(
    ['resource_type', 'metadata', 'tags'],
    resource_type=wire.TEXT,
    metadata=tags.TAGS_SCHEMA,
    tags=tags.TAGS_SCHEMA,
    parent_id=_TEXT_OR_NULL,
    resource_id=wire.TEXT,
    name=_TEXT_OR_NULL,
)
_CHANGE_SCHEMA = wire.object_schema(
    ['project_id', 'resource_type', 'resource_id', 'before', 'after'],
    project_id={'type': 'string', 'pattern': r'^[!-~]{1,64}\Z'},
    resource_type=wire.TEXT,
    resource_id=wire.TEXT,
    name=_TEXT_OR_NULL,
    before=tags.TAGS_SCHEMA,
    after=tags.TAGS_SCHEMA,
    dry_run=wire.BOOLEAN,
)


def bound_projects(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    known = dict(wire.known_query(request, ['revision'])).get('revision')
    revision, scopes = service.policies.enforced_scopes(caller, known)
    views = None if scopes is None else [policy.view for policy in scopes]
    return wire.answer({'revision': revision, 'policies': views})


def new_resource(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    """Admit a resource that has no id yet, or tag one that has."""
    body: dict[str, Any] = wire.body(request, _NEW_SCHEMA)
    uuid, name = body.pop('resource_id', None), body.pop('name', None)
    if uuid is None:
        return wire.answer(
            service.metadata_tags.admit(caller, NewResource(**body))._asdict()
        )
    service.metadata_tags.tag_new(caller, NewResource(**body), uuid, name)
    return wire.answer({})


def changed_metadata(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    body = wire.body(request, _CHANGE_SCHEMA)
    warnings = service.metadata_tags.follow(
        caller,
        ResourceKey(body['project_id'], body['resource_type'], body['resource_id']),
        body.get('name'),
        body['before'],
        body['after'],
        body.get('dry_run', False),
    )
    return wire.answer({'warnings': warnings})
