"""Servers, read from Nova's databases: building Nova's objects costs far more."""

import collections
import dataclasses
import datetime
import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from nova_tags.backends import nova
from nova_tags.model import paging
from nova_tags.store import sql

_MAPPING = nova.instance_mappings.c
_INSTANCE = nova.instances.c
# Set as a delete is asked for. It stays if that fails, so only the cell knows more.
_IS_QUEUED = sa.func.coalesce(_MAPPING.queued_for_delete, sa.false(), type_=sa.Boolean)
_MAPPINGS = sa.select(
    _MAPPING.instance_uuid, _MAPPING.project_id, _MAPPING.cell_id, _IS_QUEUED
)
# The sum keeps planners off the index on "deleted", which holds every server.
_IS_IN_CELL = _INSTANCE.deleted + 0 == 0
# Nova reports a server as deleted a moment before it marks the row.
_IS_LIVE = sa.and_(
    _IS_IN_CELL,
    sa.func.coalesce(_INSTANCE.vm_state, '').not_in(['soft-delete', 'deleted']),
)
_OBJECT_DATA = 'nova_object.data'
_LARGEST_BATCH = 10_000


@dataclasses.dataclass(frozen=True)
class Server:
    uuid: str
    display_name: str | None
    reservation_id: str
    image_ref: str | None
    launch_index: int | None
    key_name: str | None
    vm_state: str
    task_state: str | None
    availability_zone: str | None
    hostname: str | None
    root_device_name: str | None
    architecture: str | None
    launched_at: datetime.datetime
    flavor_name: str
    # Nova's cache of the server's ports.
    network_info: list[dict[str, Any]]


_PLAIN_FIELDS = [field.name for field in dataclasses.fields(Server)][:-3]


def live(stems: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the UUID and the project of each live server that a stem names."""
    for batch in paging.batches(stems, sql.BATCH_SIZE):
        # With no project in it, this query can only take the index on UUIDs.
        query = _MAPPINGS.where(sql.starts_with_any(_MAPPING.instance_uuid, batch))
        yield from _remaining(nova.query_api_database(query), _IS_LIVE).items()


def owners(uuids: Collection[str]) -> dict[str, str]:
    """Map UUIDs to projects. A soft-deleted server counts, since it can come back."""
    query = _MAPPINGS.where(_MAPPING.instance_uuid.in_(uuids))
    return _remaining(nova.query_api_database(query), _IS_IN_CELL)


def _remaining(mappings: nova.Rows, counts: sa.ColumnElement[bool]) -> dict[str, str]:
    """Return UUIDs and projects, without the servers that their cells do not count."""
    doubtful = collections.defaultdict(list)
    for uuid, _, cell_id, is_queued in mappings:
        if is_queued and cell_id is not None:
            doubtful[cell_id].append(uuid)
    query = sa.select(_INSTANCE.uuid).where(counts)
    rows = nova.query_cells(
        {cell: query.where(_INSTANCE.uuid.in_(some)) for cell, some in doubtful.items()}
    )
    kept = {uuid for (uuid,) in rows}
    return {
        uuid: project_id
        for uuid, project_id, _, is_queued in mappings
        if not is_queued or uuid in kept
    }


def numbered(project_id: str, numbers: Collection[int]) -> Sequence[tuple[int, str]]:
    """Return the project's servers that have these row numbers in any of its cells."""
    rows = nova.instance_id_mappings.c
    query = (
        sa.select(rows.id, rows.uuid)
        .join(nova.instances, _INSTANCE.uuid == rows.uuid)
        .where(rows.id.in_([n for n in numbers if n < 2**31]))
        .where(_INSTANCE.project_id == project_id, _INSTANCE.deleted == 0)
    )
    cells = nova.query_api_database(
        sa.select(_MAPPING.cell_id)
        .where(_MAPPING.project_id == project_id, _MAPPING.cell_id.is_not(None))
        .distinct()
    )
    return nova.query_cells({cell: query for (cell,) in cells})


def uuids_in(
    project_id: str, after: str = '', batch_size: int = _LARGEST_BATCH
) -> Iterator[str]:
    """Yield the UUIDs of a project's live servers in order, as they are needed."""
    uuid = _MAPPING.instance_uuid
    query = _MAPPINGS.where(_MAPPING.project_id == project_id).order_by(uuid)
    while True:
        rows = nova.query_api_database(query.where(uuid > after).limit(batch_size))
        yield from _remaining(rows, _IS_LIVE)
        if len(rows) < batch_size:
            return
        # Nova keeps the mappings of deleted servers until they are archived.
        after, batch_size = rows[-1][0], min(4 * batch_size, _LARGEST_BATCH)


def requested_since(project_id: str, moment: datetime.datetime) -> list[Server]:
    # A database may round a time to the second.
    recent = _MAPPING.created_at >= moment - datetime.timedelta(seconds=1)
    query = _MAPPINGS.where(_MAPPING.project_id == project_id, recent)
    uuids = (row[0] for row in nova.query_api_database(query))
    return [
        server
        for batch in paging.batches(uuids, sql.BATCH_SIZE)
        for server in load(project_id, batch)
    ]


def load(project_id: str, uuids: Collection[str]) -> list[Server]:
    """Return those of the servers that are live and the project's, sorted by UUID."""
    requests = nova.build_requests.c
    # One statement: Nova drops the build request only after it has mapped the cell.
    mappings = nova.query_api_database(
        sa.select(_MAPPING.instance_uuid, _MAPPING.project_id, _MAPPING.cell_id)
        .add_columns(_MAPPING.created_at, requests.instance)
        .outerjoin(
            nova.build_requests, requests.instance_uuid == _MAPPING.instance_uuid
        )
        .where(_MAPPING.instance_uuid.in_(uuids))
    )
    servers = []
    by_cell = collections.defaultdict(list)
    for mapping in mappings:
        if mapping.project_id != project_id:
            continue
        if mapping.cell_id is not None:
            by_cell[mapping.cell_id].append(mapping.instance_uuid)
        elif mapping.instance:
            servers.append(_unscheduled(mapping.instance, mapping.created_at))
    queries = {cell: _cell_query(members) for cell, members in by_cell.items()}
    for *plain, launched_at, flavors, network_info in nova.query_cells(queries):
        servers.append(
            Server(
                **dict(zip(_PLAIN_FIELDS, plain, strict=True)),
                launched_at=launched_at,
                flavor_name=json.loads(flavors)['cur'][_OBJECT_DATA]['name'],
                network_info=json.loads(network_info or '[]'),
            )
        )
    return sorted(servers, key=lambda server: server.uuid)


def _cell_query(uuids: Collection[str]) -> sa.Executable:
    extra, caches = nova.instance_extra, nova.instance_info_caches
    return (
        sa.select(*(_INSTANCE[name] for name in _PLAIN_FIELDS))
        .add_columns(sa.func.coalesce(_INSTANCE.launched_at, _INSTANCE.created_at))
        .add_columns(extra.c.flavor, caches.c.network_info)
        .select_from(nova.instances)
        .join(extra, extra.c.instance_uuid == _INSTANCE.uuid)
        .outerjoin(caches, caches.c.instance_uuid == _INSTANCE.uuid)
        .where(_INSTANCE.uuid.in_(uuids), _IS_LIVE)
    )


def _unscheduled(serialized: str, requested_at: datetime.datetime) -> Server:
    fields = json.loads(serialized)[_OBJECT_DATA]
    return Server(
        **{name: fields.get(name) for name in _PLAIN_FIELDS},
        launched_at=requested_at,
        flavor_name=fields['flavor'][_OBJECT_DATA]['name'],
        network_info=[],
    )
