"""Nova's own requests that delete or stop something, which guards may refuse."""

import re
from typing import NamedTuple
from wsgiref.types import WSGIApplication, WSGIEnvironment

import webob

from nova_tags import routing
from nova_tags.model import guards, ids, resource_types
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

_SERVER = resource_types.INSTANCE.name
_TYPE_NAMES = {
    'servers': _SERVER,
    'os-volumes_boot': _SERVER,
    'os-volumes': 'volume',
    'os-snapshots': 'snapshot',
}
_PATH = re.compile(
    rf'(?:/[0-9a-f-]+)?/(?P<collection>{"|".join(_TYPE_NAMES)})/(?P<id>[^/]+?)'
    r'(?P<action>/action)?(?:\.json)?/?\n?'
)
# A test compares these with the actions in Nova's router.
_SERVER_ACTIONS = {
    'forceDelete': guards.DELETE,
    # These two replace the root disk.
    'rebuild': guards.DELETE,
    'evacuate': guards.DELETE,
    'os-stop': guards.STOP,
    'pause': guards.STOP,
    'rescue': guards.STOP,
    'shelve': guards.STOP,
    'shelveOffload': guards.STOP,
    'suspend': guards.STOP,
    'trigger_crash_dump': guards.STOP,
}


class Call(NamedTuple):
    type_name: str
    uuid: str
    action: str = guards.DELETE
    # The server action's name, if it is one.
    name: str | None = None


def find(environ: WSGIEnvironment) -> Call | None:
    if not (path := _PATH.fullmatch(environ.get('PATH_INFO', ''))):
        return None
    # On MySQL, a service finds a UUID in any letter case.
    call = Call(_TYPE_NAMES[path['collection']], path['id'].lower())
    methods = routing.possible_methods(environ)
    if not path['action']:
        return call if 'DELETE' in methods else None
    if 'POST' in methods and call.type_name == _SERVER:
        for name in routing.body_fields(environ):
            if name in _SERVER_ACTIONS:
                return call._replace(action=_SERVER_ACTIONS[name], name=name)
    return None


def check_and_forward(
    service: Service,
    request: webob.Request,
    caller: Caller,
    call: Call,
    nova: WSGIApplication,
) -> webob.Response:
    if call.type_name != _SERVER:
        service.guards.check_volume(caller, call.type_name, call.uuid)
    # Nova itself refuses any other id.
    elif ids.is_plain_uuid(call.uuid):
        is_rebuild = call.name in ('rebuild', 'evacuate')
        service.guards.check_server(caller, call.uuid, call.action, is_rebuild)
    return request.get_response(nova)
