"""The handlers for tag policies and compliance."""

from typing import Any

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, paging
from nova_tags.model.policies import Policy
from nova_tags.providers.caller import Caller
from nova_tags.service import Service
from nova_tags.service.compliance import Finding

DRAFT_NAME = 'draft'

# The model checks the policy itself, and says more than a schema could.
_SCHEMA = wire.object_schema(
    ['policy'], policy={}, name=wire.TEXT, dry_run=wire.BOOLEAN
)


def index(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    def position(policy: Policy) -> list[str]:
        return [policy.project_id or '', policy.name]

    parameters = wire.known_query(request, [*wire.PAGING, 'all_tenants'])
    caller = wire.scoped(service, caller, parameters)
    found = service.policies.visible(caller)
    marker = request.GET.get('marker')
    after = paging.decode(marker, 2) if marker else []
    page, marker = paging.take(
        (policy for policy in found if position(policy) > after),
        wire.limit(request),
        position,
    )
    return wire.page(request, 'policies', service.policies.views(caller, page), marker)


def show(
    service: Service, request: webob.Request, caller: Caller, name: str
) -> webob.Response:
    caller = _scoped(service, request, caller)
    return wire.answer({'policy': service.policies.get(caller, name).view})


def put(
    service: Service, request: webob.Request, caller: Caller, name: str
) -> webob.Response:
    body = wire.body(request, _SCHEMA)
    policy, warnings, gaps = service.policies.set(
        _scoped(service, request, caller),
        name,
        body['policy'],
        body.get('dry_run', False),
    )
    return wire.answer({'policy': policy.view, 'warnings': warnings, 'gaps': gaps})


def delete(
    service: Service, request: webob.Request, caller: Caller, name: str
) -> webob.Response:
    service.policies.delete(_scoped(service, request, caller), name)
    return webob.Response(status=204)


def _scoped(service: Service, request: webob.Request, caller: Caller) -> Caller:
    return wire.scoped(service, caller, wire.query(request))


def draft_in(service: Service, request: webob.Request, caller: Caller) -> Policy:
    body = wire.body(request, _SCHEMA)
    return service.policies.draft(caller, body.get('name', DRAFT_NAME), body['policy'])


def compliance_share(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    caller = wire.scoped(service, caller, wire.known_query(request, ['all_tenants']))
    return wire.answer(service.compliance.share(caller)._asdict())


def compliance(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    parameters = wire.known_query(
        request, [*wire.IDENTITY, 'policy', *wire.PAGING, 'all_tenants']
    )
    draft = None
    if request.method == 'POST':
        if 'policy' in request.GET:
            raise errors.InvalidInput('Give a draft or the name of a policy, not both')
        draft = draft_in(service, request, caller)
    findings, marker = service.compliance.report(
        wire.scoped(service, caller, parameters),
        wire.identity(request),
        request.GET.getall('policy'),
        draft,
        wire.limit(request),
        request.GET.get('marker'),
    )
    return wire.page(request, 'violations', list(map(_view, findings)), marker)


def sorted_compliance(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    known = [*wire.IDENTITY, 'policy', *wire.SORTED_PAGE, 'all_tenants', 'project_id']
    findings, count = service.compliance.sorted_report(
        wire.scoped_to_project(service, caller, wire.known_query(request, known)),
        wire.identity(request),
        request.GET.getall('policy'),
        wire.sorted_page(request),
    )
    return wire.answer({'violations': list(map(_view, findings)), 'count': count})


def inheritance(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    """Tell which tags the job "inherit" would change, were a draft enforced."""
    caller = wire.scoped(
        service, caller, wire.known_query(request, ['limit', 'all_tenants'])
    )
    service.access.require_read(caller)
    found = service.inheritance.preview(caller, draft_in(service, request, caller))
    rows = [
        {**wire.resource_fields(resource), 'name': name, 'tags': tags}
        for resource, name, tags in found[: wire.limit(request)]
    ]
    return wire.answer({'resources': rows, 'count': len(found)})


def _view(finding: Finding) -> dict[str, Any]:
    entry, violation, repair = finding
    return {
        **wire.resource_fields(entry.resource_key),
        'name': entry.name,
        'policy': violation.policy.name,
        'mode': violation.policy.mode,
        'key': violation.key,
        'value': violation.value,
        'problem': violation.problem,
        'message': violation.message,
        'repair': repair,
    }
