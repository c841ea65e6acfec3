"""The handlers for budgets."""

import webob

from nova_tags.api.native import tags, wire
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

_SCHEMA = wire.object_schema(
    ['budget'],
    budget=wire.object_schema(
        ['match', 'amount'],
        match=tags.TAGS_SCHEMA,
        amount={'type': ['string', 'number']},
    ),
)


def index(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    caller = wire.scoped(service, caller, wire.known_query(request, ['all_tenants']))
    found, warnings = service.budgets.visible(caller)
    views = [spending.view for spending in found]
    return wire.answer({'budgets': views, 'warnings': warnings})


def show(
    service: Service, request: webob.Request, caller: Caller, name: str
) -> webob.Response:
    spending, warnings = service.budgets.get(caller, name)
    return wire.answer({'budget': spending.view, 'warnings': warnings})


def put(
    service: Service, request: webob.Request, caller: Caller, name: str
) -> webob.Response:
    given = wire.body(request, _SCHEMA)['budget']
    spending, warnings = service.budgets.set(
        caller, name, given['match'], given['amount']
    )
    return wire.answer({'budget': spending.view, 'warnings': warnings})


def delete(
    service: Service, request: webob.Request, caller: Caller, name: str
) -> webob.Response:
    service.budgets.delete(caller, name)
    return webob.Response(status=204)
