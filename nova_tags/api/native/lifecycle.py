"""The handlers for guards, expiry and schedules."""

import webob

from nova_tags.api.native import policies, wire
from nova_tags.model import guards, resource_types, times
from nova_tags.model.policies import Policy
from nova_tags.model.records import ResourceKey
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

_ID = {'type': 'string', 'pattern': r'^[!-~]{1,64}\Z'}
_GUARDS_SCHEMA = wire.object_schema(
    ['resources'],
    action={'enum': [guards.DELETE, guards.STOP]},
    resources={
        'type': 'array',
        'maxItems': 1000,
        'items': wire.object_schema(
            ['type', 'id'],
            type={'enum': list(resource_types.TYPES)},
            id={'type': 'string', 'pattern': r'^[0-9a-f-]{36}\Z'},
            project_id=_ID,
        ),
    },
)


def check_guards(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    """Tell what guards would refuse the caller, for Heat and the filter in Cinder."""
    body = wire.body(request, _GUARDS_SCHEMA)
    resources = [
        ResourceKey(
            given.get('project_id', caller.project_id), given['type'], given['id']
        )
        for given in body['resources']
    ]
    refusals = service.guards.refusals(
        caller, body.get('action', guards.DELETE), resources
    )
    rows = [
        {
            **wire.resource_fields(refusal.resource),
            'policy': refusal.policy.name,
            'message': refusal.message,
        }
        for refusal in refusals
    ]
    may_be_guarded = service.guards.may_be_guarded(caller.project_id)
    return wire.answer({'refusals': rows, 'may_be_guarded': may_be_guarded})


def coming(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    caller = wire.scoped(
        service, caller, wire.known_query(request, ['resource_id', 'all_tenants'])
    )
    draft = _draft(service, request, caller)
    steps, warnings = service.lifecycle.coming(
        caller, draft, request.GET.get('resource_id')
    )
    rows = [
        {
            'resource_id': step.server.resource.resource_id,
            'project_id': step.server.resource.project_id,
            'name': step.server.name,
            'policy': step.policy.name,
            'mode': step.policy.mode,
            'rule': step.rule,
            'step': step.name,
            'due_at': times.text(step.due_at),
            'spared': step.spared,
        }
        for step in steps
    ]
    return wire.answer(
        {
            'steps': [row for row in rows if not row['spared']],
            'spared': [row for row in rows if row['spared']],
            'warnings': warnings,
        }
    )


def guarded(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    caller = wire.scoped(service, caller, wire.known_query(request, ['all_tenants']))
    rows = [
        {
            **wire.resource_fields(resource),
            'name': name,
            'policy': policy.name,
            'mode': policy.mode,
            'deny': deny,
        }
        for resource, name, policy, deny in service.lifecycle.guarded(
            caller, _draft(service, request, caller)
        )
    ]
    return wire.answer({'resources': rows})


def _draft(service: Service, request: webob.Request, caller: Caller) -> Policy | None:
    return (
        policies.draft_in(service, request, caller)
        if request.method == 'POST'
        else None
    )


def taken(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, [*wire.PAGING, 'all_tenants'])
    steps, marker = service.lifecycle.taken(
        wire.scoped(service, caller, parameters),
        request.GET.get('marker'),
        wire.limit(request),
    )
    rows = [step._asdict() | {'taken_at': times.text(step.taken_at)} for step in steps]
    return wire.page(request, 'steps', rows, marker)


def renew(
    service: Service, request: webob.Request, caller: Caller, server_id: str
) -> webob.Response:
    reference = lookup.typed_reference(resource_types.INSTANCE.name, server_id)
    server, date = service.lifecycle.renew(caller, reference)
    return wire.answer({'resource_id': server.resource_id, 'expires': date})
