"""Whether a server's guest may read its tags from the metadata service."""

import webob

from nova_tags.api.native import wire
from nova_tags.model import resource_types
from nova_tags.model.resource_types import INSTANCE
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, guest_access

_SCHEMA = wire.object_schema(['enabled'], enabled=wire.BOOLEAN)


def show(
    service: Service, request: webob.Request, caller: Caller, server_id: str
) -> webob.Response:
    return _view(
        service.guest_access.show(
            caller, lookup.typed_reference(INSTANCE.name, server_id)
        )
    )


def update(
    service: Service, request: webob.Request, caller: Caller, server_id: str
) -> webob.Response:
    enabled = wire.body(request, _SCHEMA)['enabled']
    return _view(
        service.guest_access.set(
            caller, lookup.typed_reference(INSTANCE.name, server_id), enabled
        )
    )


def _view(access: guest_access.GuestAccess) -> webob.Response:
    return wire.answer(
        {
            'resource_id': access.resource_key.resource_id,
            'ec2_id': resource_types.ec2_id(access.resource_key),
            'enabled': access.enabled,
            'unlisted_keys': access.unlisted_keys,
        }
    )
