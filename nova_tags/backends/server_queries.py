"""Servers of one project or of all, for reports. A project of None is every one."""

import collections
import json
from collections.abc import Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from nova_tags.backends import cells, nova
from nova_tags.model import patterns

_MAPPING = nova.instance_mappings.c
_INSTANCE = nova.instances.c
_SUMMARIES = sa.select(_INSTANCE.uuid, _INSTANCE.display_name, _INSTANCE.user_id)


class Summary(NamedTuple):
    name: str | None = None
    creator_id: str | None = None


def summaries(uuids: Collection[str], needs_cells: bool = True) -> dict[str, Summary]:
    """Unless ``needs_cells``, the servers of a cell that is down are left out."""
    if rows := cells.try_only_cell(uuids, _SUMMARIES.where(_INSTANCE.uuid.in_(uuids))):
        return {uuid: Summary(name, user_id) for uuid, name, user_id in rows}
    requests = nova.build_requests.c
    mappings = nova.query_api_database(
        sa.select(_MAPPING.instance_uuid, _MAPPING.cell_id, requests.instance)
        .outerjoin(
            nova.build_requests, requests.instance_uuid == _MAPPING.instance_uuid
        )
        .where(_MAPPING.instance_uuid.in_(uuids))
    )
    found = {}
    by_cell = collections.defaultdict(list)
    for uuid, cell_id, unscheduled in mappings:
        if cell_id is not None:
            by_cell[cell_id].append(uuid)
        elif unscheduled:
            fields = json.loads(unscheduled)['nova_object.data']
            found[uuid] = Summary(fields['display_name'], fields['user_id'])
    queries = {
        cell: _SUMMARIES.where(_INSTANCE.uuid.in_(members))
        for cell, members in by_cell.items()
    }
    for uuid, name, user_id in nova.query_cells(
        queries, () if needs_cells else queries
    ):
        found[uuid] = Summary(name, user_id)
    return found


def all_names(project_id: str | None) -> nova.Rows:
    """Return the project, UUID and name of each server that has a name."""
    query = sa.select(_INSTANCE.project_id, _INSTANCE.uuid, _INSTANCE.display_name)
    return _in_every_cell(query.where(_INSTANCE.display_name != ''), project_id)


def all_uuids() -> nova.Rows:
    """Return the project and UUID of each server."""
    query = sa.select(_INSTANCE.project_id, _INSTANCE.uuid).where(cells.IS_SHOWN)
    return _in_every_cell(query, None)


def all_strings() -> nova.Rows:
    """Return each string tag, after its server's UUID."""
    string = nova.string_tags.c
    query = sa.select(_INSTANCE.uuid, string.tag)
    return _in_every_cell(
        query.join(nova.string_tags, string.resource_id == _INSTANCE.uuid), None
    )


def metadata(project_id: str | None, keys: patterns.AnyOf) -> nova.Rows:
    """Return the project, UUID, key and value of each matching item."""
    item = nova.instance_metadata.c
    query = (
        sa.select(_INSTANCE.project_id, _INSTANCE.uuid, item.key, item.value)
        .join(nova.instance_metadata, item.instance_uuid == _INSTANCE.uuid)
        .where(item.deleted == 0)
        .order_by(_INSTANCE.uuid, item.key)
    )
    if not keys.wild:
        query = query.where(item.key.in_(keys.exact))
    return [row for row in _in_every_cell(query, project_id) if keys.matches(row.key)]


def _in_every_cell(query: Any, project_id: str | None) -> nova.Rows:
    query = query.where(_INSTANCE.deleted == 0)
    if project_id:
        query = query.where(_INSTANCE.project_id == project_id)
    return nova.query_cells(dict.fromkeys(nova.cell_ids(), query))


def by_name(project_id: str, names: Collection[str]) -> set[str]:
    """Return the UUIDs of the servers with these names, and of the unscheduled."""
    requests = nova.build_requests.c
    # First: Nova drops a build request only after it has mapped the cell.
    rows = nova.query_api_database(
        sa.select(requests.instance_uuid).where(requests.project_id == project_id)
    )
    query = sa.select(_INSTANCE.uuid).where(_INSTANCE.display_name.in_(names))
    return {uuid for (uuid,) in rows} | _uuids(project_id, query)


def by_ip(project_id: str, addresses: Collection[str]) -> set[str]:
    """Return the UUIDs of the servers whose cached ports mention an address."""
    cache = nova.instance_info_caches
    mentions = (cache.c.network_info.contains(f'"{address}"') for address in addresses)
    query = sa.select(_INSTANCE.uuid).join(
        cache, cache.c.instance_uuid == _INSTANCE.uuid
    )
    return _uuids(project_id, query.where(sa.or_(*mentions)))


def _uuids(project_id: str, query: sa.Select[Any]) -> set[str]:
    query = query.where(_INSTANCE.project_id == project_id, _INSTANCE.deleted == 0)
    return {uuid for (uuid,) in cells.of_project(project_id).query(query)}
