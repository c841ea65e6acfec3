"""Tells which of Cinder's requests create a resource, or change its metadata."""

import re
from typing import NamedTuple
from wsgiref.types import WSGIEnvironment

import webob


class Collection(NamedTuple):
    # In the path.
    name: str
    # In bodies, and in the tag API.
    type_name: str
    owner_field: str
    # From which a record has its owner and its metadata.
    microversion: str


COLLECTIONS = {
    collection.name: collection
    for collection in [
        Collection('volumes', 'volume', 'os-vol-tenant-attr:tenant_id', '3.0'),
        Collection(
            'snapshots', 'snapshot', 'os-extended-snapshot-attributes:project_id', '3.0'
        ),
        Collection('backups', 'backup', 'os-backup-project-attr:project_id', '3.43'),
    ]
}
# Cinder allows a project before any path, and a format and even a newline after it.
_PATH = re.compile(
    rf'(?P<project>/[^/]+)??/(?P<collection>{"|".join(COLLECTIONS)})'
    r'(?:/(?P<id>[^/]+?)(?P<metadata>/metadata(?:/(?P<key>[^/]+?))?)?)?'
    r'(?:\.[^/.]+)?/?\n?'
)


class Route(NamedTuple):
    collection: Collection
    # The path's start: a project, or nothing.
    prefix: str
    method: str
    # None for a request that creates a resource.
    resource_id: str | None
    is_metadata_path: bool


def find(environ: WSGIEnvironment) -> Route | None:
    is_read = environ['REQUEST_METHOD'] in ('GET', 'HEAD')
    if is_read and '_method' not in environ.get('QUERY_STRING', ''):
        return None
    if not (path := _PATH.fullmatch(environ.get('PATH_INFO', ''))):
        return None
    # Cinder's router lets the query name another method.
    method = webob.Request(environ).GET.get('_method', '').upper()
    if method not in ('GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'):
        method = environ['REQUEST_METHOD']
    if path['metadata']:
        wanted = ['POST', 'PUT', 'DELETE']
    else:
        wanted = ['PUT'] if path['id'] else ['POST']
    if method not in wanted:
        return None
    collection = COLLECTIONS[path['collection']]
    return Route(
        collection, path['project'] or '', method, path['id'], bool(path['metadata'])
    )
