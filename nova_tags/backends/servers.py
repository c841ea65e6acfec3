"""Servers, read from Nova's databases: building Nova's objects costs far more."""

import collections
import dataclasses
import datetime
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import cachetools.func
import sqlalchemy as sa
from oslo_utils import timeutils

from nova_tags.backends import action_log, cells, nova
from nova_tags.model import paging
from nova_tags.model.servers import Server, Volume
from nova_tags.store import sql

_MAPPING = nova.instance_mappings.c
_INSTANCE = nova.instances.c
_MAPPINGS = sa.select(
    _MAPPING.instance_uuid, _MAPPING.project_id, _MAPPING.cell_id, cells.IS_QUEUED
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
# In servers, with the deleted ones that Nova has not archived.
_LARGE_PROJECT = 10_000
# How long a deleted server can still be asked for, as on AWS.
_DELETED_VISIBLE_FOR = datetime.timedelta(hours=1)

# The fields of a Server that are columns of Nova's instances.
_PLAIN_FIELDS = [
    'uuid',
    'user_id',
    'display_name',
    'reservation_id',
    'image_ref',
    'kernel_id',
    'ramdisk_id',
    'launch_index',
    'key_name',
    'vm_state',
    'vm_mode',
    'task_state',
    'power_state',
    'locked',
    'availability_zone',
    'hostname',
    'root_device_name',
    'architecture',
    'os_type',
]


def live(
    uuid_prefixes: Collection[str], include_deleted: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield the UUID and the project of each live server that a UUID prefix names.

    With ``include_deleted``, those deleted lately count too, so their cells must
    answer.
    """
    for batch in paging.batches(uuid_prefixes, paging.BATCH_SIZE):
        # With no project in it, this query can only take the index on UUIDs.
        named = sql.starts_with_any(_MAPPING.instance_uuid, batch)
        mappings = nova.query_api_database(_MAPPINGS.where(named))
        yield from _remaining(
            mappings, _counted(include_deleted), include_deleted
        ).items()
        if include_deleted and any(
            is_queued and cell is None for _, _, cell, is_queued in mappings
        ):
            rows = nova.query_api_database(
                _MAPPINGS.where(named, _was_deleted_unscheduled())
            )
            yield from ((row.instance_uuid, row.project_id) for row in rows)


def _counted(include_deleted: bool) -> sa.ColumnElement[bool]:
    if not include_deleted:
        return _IS_LIVE
    ended_at = sa.func.coalesce(_INSTANCE.deleted_at, _INSTANCE.terminated_at)
    return sa.or_(_IS_LIVE, ended_at >= timeutils.utcnow() - _DELETED_VISIBLE_FOR)


def _was_deleted_unscheduled() -> sa.ColumnElement[bool]:
    """Of a server that is deleted before it has a cell, only the mapping is left."""
    is_recent = _MAPPING.updated_at >= timeutils.utcnow() - _DELETED_VISIBLE_FOR
    return sa.and_(cells.IS_QUEUED, _MAPPING.cell_id.is_(None), is_recent)


def owners(uuids: Collection[str]) -> dict[str, str]:
    """Map UUIDs to projects. A soft-deleted server counts, since it can come back."""
    if not uuids:
        return {}
    query = _MAPPINGS.where(_MAPPING.instance_uuid.in_(uuids))
    return _remaining(nova.query_api_database(query), _IS_IN_CELL, needs_cells=True)


def _remaining(
    mappings: nova.Rows, counts: sa.ColumnElement[bool], needs_cells: bool = False
) -> dict[str, str]:
    """Return UUIDs and projects, without the servers that their cells do not count."""
    doubtful = collections.defaultdict(list)
    for uuid, _, cell_id, is_queued in mappings:
        if is_queued and cell_id is not None:
            doubtful[cell_id].append(uuid)
    query = sa.select(_INSTANCE.uuid).where(counts)
    rows = nova.query_cells(
        {
            cell: query.where(_INSTANCE.uuid.in_(members))
            for cell, members in doubtful.items()
        },
        optional=() if needs_cells else doubtful.keys(),
    )
    kept = {uuid for (uuid,) in rows}
    return {
        uuid: project_id
        for uuid, project_id, _, is_queued in mappings
        if not is_queued or uuid in kept
    }


def by_row_number(
    project_id: str, numbers: Collection[int]
) -> Sequence[tuple[int, str]]:
    """Return the project's servers that have these row numbers in any of its cells."""
    rows = nova.instance_id_mappings.c
    query = (
        sa.select(rows.id, rows.uuid)
        .join(nova.instances, _INSTANCE.uuid == rows.uuid)
        .where(rows.id.in_([number for number in numbers if number < 2**31]))
        .where(_INSTANCE.project_id == project_id, _INSTANCE.deleted == 0)
    )
    return cells.of_project(project_id).query(query)


def uuids_in(
    project_id: str, after: str = '', batch_size: int = _LARGEST_BATCH
) -> Iterator[str]:
    """Yield the UUIDs of a project's live servers in order, as they are needed."""
    return (uuid for uuid, _ in in_order(project_id, after, batch_size))


def in_order(
    project_id: str | None, after: str, batch_size: int
) -> Iterator[tuple[str, str]]:
    """Yield the UUIDs and projects of live servers; for None, of every project."""
    uuid = _MAPPING.instance_uuid
    query = _MAPPINGS.order_by(uuid)
    if project_id is not None:
        # Nova has no index on both, and a large project is too slow to sort.
        owner = (
            _MAPPING.project_id + '' if _is_large(project_id) else _MAPPING.project_id
        )
        query = query.where(owner == project_id)
    while True:
        rows = nova.query_api_database(query.where(uuid > after).limit(batch_size))
        yield from _remaining(rows, _IS_LIVE).items()
        if len(rows) < batch_size:
            return
        # Nova keeps the mappings of deleted servers until they are archived.
        after, batch_size = rows[-1].instance_uuid, min(4 * batch_size, _LARGEST_BATCH)


@cachetools.func.ttl_cache(maxsize=1000, ttl=60)
def _is_large(project_id: str) -> bool:
    """Only the speed of a query depends on this."""
    query = sa.select(_MAPPING.id).where(_MAPPING.project_id == project_id)
    return bool(nova.query_api_database(query.offset(_LARGE_PROJECT).limit(1)))


def load_many(
    project_id: str, uuids: Iterable[str], include_deleted: bool = False
) -> Iterator[Server]:
    for batch in paging.batches(uuids, paging.BATCH_SIZE):
        yield from load(project_id, batch, include_deleted)


def load(
    project_id: str, uuids: Collection[str], include_deleted: bool = False
) -> list[Server]:
    """Return those of the servers that are live and the project's, sorted by UUID."""
    requests = nova.build_requests.c
    # One statement: Nova drops the build request only after it has mapped the cell.
    mappings = nova.query_api_database(
        sa.select(_MAPPING.instance_uuid, _MAPPING.project_id, _MAPPING.cell_id)
        .add_columns(_MAPPING.created_at, requests.instance)
        .add_columns(_was_deleted_unscheduled().label('is_deleted'))
        .add_columns(cells.IS_QUEUED.label('is_queued'))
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
        elif include_deleted and mapping.is_deleted:
            servers.append(
                _deleted_before_scheduling(mapping.instance_uuid, mapping.created_at)
            )
    queries = {
        cell: _CELL_QUERY.where(_counted(include_deleted), _INSTANCE.uuid.in_(members))
        for cell, members in by_cell.items()
    }
    # A server has a row for each of its volumes.
    scheduled: dict[str, Server] = {}
    queued = {mapping.instance_uuid for mapping in mappings if mapping.is_queued}
    optional = [cell for cell, members in by_cell.items() if queued.issuperset(members)]
    for row in nova.query_cells(queries, () if include_deleted else optional):
        if row.uuid not in scheduled:
            scheduled[row.uuid] = _scheduled(row, row.uuid in queued)
        if row.volume_id and row.is_live:
            volume = Volume(
                row.volume_id,
                row.device_name,
                row.boot_index,
                row.delete_on_termination,
                row.volume_requested_at,
            )
            scheduled[row.uuid].volumes.append(volume)
    return sorted([*servers, *scheduled.values()], key=lambda server: server.uuid)


def _cell_query() -> sa.Select[Any]:
    extra, caches = nova.instance_extra, nova.instance_info_caches
    device, system = nova.block_device_mapping.c, nova.instance_system_metadata.c
    start, stop = action_log.last_start.c, action_log.last_stop.c
    firmware = (
        sa.select(system.value)
        .where(system.instance_uuid == _INSTANCE.uuid, system.deleted + 0 == 0)
        .where(system.key == 'image_hw_firmware_type')
        .limit(1)
        .scalar_subquery()
    )
    launched_at = sa.func.coalesce(_INSTANCE.launched_at, _INSTANCE.created_at)
    query = (
        sa.select(*(_INSTANCE[name] for name in _PLAIN_FIELDS))
        .add_columns(launched_at.label('launched_at'), firmware.label('firmware'))
        .add_columns(_INSTANCE.created_at.label('requested_at'))
        .add_columns(_IS_LIVE.label('is_live'))
        .add_columns(start.id.label('start_id'), start.start_time.label('started_at'))
        .add_columns(stop.id.label('stop_id'), stop.start_time.label('stopped_at'))
        .add_columns(stop.user_id.label('stopped_by'))
        .add_columns(extra.c.flavor, caches.c.network_info)
        .add_columns(device.volume_id, device.device_name, device.boot_index)
        .add_columns(device.delete_on_termination)
        .add_columns(device.created_at.label('volume_requested_at'))
        .select_from(nova.instances)
        .join(extra, extra.c.instance_uuid == _INSTANCE.uuid)
        .outerjoin(caches, caches.c.instance_uuid == _INSTANCE.uuid)
        .outerjoin(
            nova.block_device_mapping,
            sa.and_(
                device.instance_uuid == _INSTANCE.uuid,
                device.volume_id.is_not(None),
                device.deleted + 0 == 0,
            ),
        )
    )
    return action_log.join_to_instances(query)


_CELL_QUERY = _cell_query()


def _scheduled(row: Any, is_queued: bool) -> Server:
    is_last_change_a_stop = (row.stop_id or 0) > (row.start_id or 0)
    server = Server(
        **dict(zip(_PLAIN_FIELDS, row, strict=False)),
        requested_at=row.requested_at,
        launched_at=max(row.launched_at, row.started_at or row.launched_at),
        flavor=json.loads(row.flavor)['cur'][_OBJECT_DATA],
        network_info=json.loads(row.network_info or '[]'),
        firmware=row.firmware,
        stopped_at=row.stopped_at if is_last_change_a_stop else None,
        stopped_by=row.stopped_by,
    )
    if not row.is_live:
        return dataclasses.replace(
            server, vm_state='deleted', task_state=None, network_info=[]
        )
    # A build that is under way can write its own task over the delete's.
    if is_queued and server.vm_state == 'building':
        return dataclasses.replace(server, task_state='deleting')
    return server


def _deleted_before_scheduling(uuid: str, requested_at: datetime.datetime) -> Server:
    known = {'uuid': uuid, 'reservation_id': '', 'vm_state': 'deleted'}
    fields: dict[str, Any] = dict.fromkeys(_PLAIN_FIELDS) | known
    return Server(
        **fields, requested_at=requested_at, launched_at=requested_at, flavor={}
    )


def _unscheduled(serialized: str, requested_at: datetime.datetime) -> Server:
    fields = json.loads(serialized)[_OBJECT_DATA]
    return Server(
        **{name: fields.get(name) for name in _PLAIN_FIELDS},
        requested_at=requested_at,
        launched_at=requested_at,
        flavor=fields['flavor'][_OBJECT_DATA],
    )


def repeated_hostnames(project_id: str, hostnames: Collection[str]) -> set[str]:
    """Return those that several of the project's servers have.

    The servers that a request asks about do not depend on a cell that is down.
    """
    query = (
        sa.select(_INSTANCE.hostname, sa.func.count())
        .where(_INSTANCE.project_id == project_id, _INSTANCE.deleted == 0)
        .where(_INSTANCE.hostname.in_(hostnames))
        .group_by(_INSTANCE.hostname)
    )
    counts: collections.Counter[str] = collections.Counter()
    ids = cells.of_project(project_id).ids
    for hostname, count in nova.query_cells(dict.fromkeys(ids, query), optional=ids):
        counts[hostname] += count
    return {hostname for hostname, count in counts.items() if count > 1}


def user_data(project_id: str, uuid: str) -> str | None:
    """Return it in Base64."""
    query = sa.select(_INSTANCE.user_data).where(
        _INSTANCE.project_id == project_id, _INSTANCE.uuid == uuid
    )
    return next((row.user_data for row in _query_cell_of(uuid, query)), None)


def string_tags(uuid: str) -> set[str]:
    row = nova.string_tags.c
    query = sa.select(row.tag).where(row.resource_id == uuid)
    return {tag for (tag,) in _query_cell_of(uuid, query)}


def using_volumes(project_id: str, volume_ids: Collection[str]) -> set[str]:
    """Return the UUIDs of the project's servers that have any of these volumes."""
    device = nova.block_device_mapping.c
    uuids: set[str] = set()
    for batch in paging.batches(volume_ids, paging.BATCH_SIZE):
        query = sa.select(device.instance_uuid).where(
            device.volume_id.in_(batch), device.deleted + 0 == 0
        )
        uuids.update(uuid for (uuid,) in cells.of_project(project_id).query(query))
    return uuids


def _query_cell_of(uuid: str, query: sa.Executable) -> nova.Rows:
    mappings = nova.query_api_database(_MAPPINGS.where(_MAPPING.instance_uuid == uuid))
    return nova.query_cells(
        {mapping.cell_id: query for mapping in mappings if mapping.cell_id is not None}
    )
