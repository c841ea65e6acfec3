"""Whether a server's guest may read its tags from the metadata service."""

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors
from nova_tags.resources import lookup, types
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service, guests

_SCHEMA = {
    'type': 'object',
    'properties': {'enabled': {'type': 'boolean'}},
    'required': ['enabled'],
    'additionalProperties': False,
}


def show(
    service: Service, request: webob.Request, caller: Caller, server_id: str
) -> webob.Response:
    return _view(service.guests.show(caller, _reference(server_id)))


def update(
    service: Service, request: webob.Request, caller: Caller, server_id: str
) -> webob.Response:
    enabled = wire.body(request, _SCHEMA)['enabled']
    return _view(service.guests.set(caller, _reference(server_id), enabled))


def _reference(server_id: str) -> lookup.Reference:
    if reference := lookup.reference(server_id, INSTANCE):
        return reference
    raise errors.NotFound(INSTANCE.error_code, [server_id], INSTANCE.name)


def _view(access: guests.GuestAccess) -> webob.Response:
    return wire.answer(
        {
            'resource_id': access.holder.resource_id,
            'ec2_id': types.ec2_id(access.holder),
            'enabled': access.enabled,
            'unlisted_keys': access.unlisted_keys,
        }
    )
