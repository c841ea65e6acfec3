"""Cinder's requests that delete, overwrite or give away what a guard may protect."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib import parse
from wsgiref.types import WSGIApplication, WSGIEnvironment

import webob
from oslo_utils import strutils

from nova_tags import routing
from nova_tags.cinder_filter import routes
from nova_tags.model import errors, guards, protocol
from nova_tags.model.records import ResourceKey

_TRANSFERS = ('os-volume-transfer', 'volume-transfers')
_GROUPS = ('groups', 'consistencygroups')
_GROUP_SNAPSHOTS = ('group_snapshots', 'cgsnapshots')
_COLLECTIONS = (*routes.COLLECTIONS, *_TRANSFERS, *_GROUPS, *_GROUP_SNAPSHOTS)
_PATH = re.compile(
    rf'(?P<project>/[^/]+)??/(?P<collection>{"|".join(_COLLECTIONS)})'
    r'(?:/(?P<id>[^/]+?)(?:/(?P<operation>action|restore|delete))?)?(?:\.[^/.]+)?/?\n?'
)
# A test compares these with the actions in Cinder's router.
_ACTIONS = {'os-force_delete', 'os-unmanage', 'os-reimage', 'revert'}
# From this version on, records name their groups, and backups their owners.
_MICROVERSION = 'volume 3.18'


class Call(NamedTuple):
    # The path's start: a project, or nothing.
    prefix: str
    collection: str
    resource_id: str
    takes_snapshots: bool = False


def find(environ: WSGIEnvironment) -> Call | None:
    methods = routing.possible_methods(environ)
    if methods.isdisjoint(['POST', 'DELETE']):
        return None
    if not (path := _PATH.fullmatch(environ.get('PATH_INFO', ''))):
        return None
    collection, operation = path['collection'], path['operation']
    call = Call(path['project'] or '', collection, path['id'] or '')
    if collection in _TRANSFERS:
        return None if path['id'] else _of_named_volume(call, environ, 'transfer')
    if operation == 'restore':
        return _of_named_volume(call, environ, 'restore')
    if not path['id']:
        return None
    if operation == 'action':
        return _of_action(call, routing.body_fields(environ))
    if operation == 'delete' or 'DELETE' in methods:
        cascade = webob.Request(environ).GET.getall('cascade')
        return call._replace(
            takes_snapshots=any(map(strutils.bool_from_string, cascade))
        )
    return None


def _of_action(call: Call, body: dict[str, Any]) -> Call | None:
    if call.collection in _GROUPS:
        # With its volumes go their snapshots.
        return call._replace(takes_snapshots=True) if 'delete' in body else None
    if _ACTIONS.isdisjoint(body):
        return None
    return call._replace(takes_snapshots='os-unmanage' in body)


def _of_named_volume(call: Call, environ: WSGIEnvironment, field: str) -> Call | None:
    fields = routing.body_fields(environ).get(field)
    volume_id = fields.get('volume_id') if isinstance(fields, dict) else None
    if not isinstance(volume_id, str):
        return None
    return Call(call.prefix, 'volumes', volume_id, takes_snapshots=field == 'transfer')


class Search:
    """Finds all that a call would take, by asking Cinder as the call's user."""

    def __init__(
        self, request: webob.Request, call: Call, cinder: WSGIApplication
    ) -> None:
        self._request = request
        self._call = call
        self._cinder = cinder
        self._context = request.environ['cinder.context']

    def resources(self) -> list[ResourceKey]:
        call, uuid = self._call, self._call.resource_id.lower()
        guards.require_plain_id('resource', uuid)
        if call.collection in _GROUP_SNAPSHOTS:
            return self._members('snapshots', uuid, ['group_snapshot_id'])
        if call.collection in _GROUPS:
            found = self._members('volumes', uuid, ['group_id', 'consistencygroup_id'])
        else:
            found = self._one(routes.COLLECTIONS[call.collection], uuid)
        if call.takes_snapshots:
            for volume in [key for key in found if key.resource_type == 'volume']:
                query = {'volume_id': volume.resource_id}
                found += self._members(
                    'snapshots', volume.resource_id, ['volume_id'], query
                )
        return found

    def _one(self, collection: routes.Collection, uuid: str) -> list[ResourceKey]:
        """Only an admin can reach another project's resource."""
        if not self._context.is_admin:
            return [self._key(collection, {'id': uuid})]
        answer = self._get(f'/{collection.name}/{uuid}', {})
        return [self._key(collection, answer[collection.type_name])] if answer else []

    def _members(
        self,
        name: str,
        parent_id: str,
        fields: list[str],
        query: dict[str, str] | None = None,
    ) -> list[ResourceKey]:
        return [
            self._key(routes.COLLECTIONS[name], record)
            for record in self._list(name, query or {})
            if parent_id in map(record.get, fields)
        ]

    def _list(self, name: str, query: dict[str, str]) -> Iterator[dict[str, Any]]:
        if self._context.is_admin:
            query = {**query, 'all_tenants': '1'}
        while page := self._get(f'/{name}/detail', query):
            yield from page[name]
            if not (marker := protocol.next_marker(page, name)):
                return
            query = {**query, 'marker': marker}

    def _key(
        self, collection: routes.Collection, record: dict[str, Any]
    ) -> ResourceKey:
        owner = record.get(collection.owner_field) or self._context.project_id
        return ResourceKey(owner, collection.type_name, record['id'])

    def _get(self, path: str, query: dict[str, str]) -> dict[str, Any] | None:
        request = self._request.copy_get()
        request.query_string = parse.urlencode(query)
        request.environ['PATH_INFO'] = self._call.prefix + path
        request.headers['OpenStack-API-Version'] = _MICROVERSION
        request.headers['Accept'] = 'application/json'
        response = request.get_response(self._cinder)
        if response.status_code == 404:
            return None
        if response.status_code != 200:
            raise errors.Unavailable("Cinder's record of what the request would delete")
        return response.json_body
