"""Servers, read from Nova's databases: building Nova's objects costs far more."""

import collections
import dataclasses
import datetime
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa
from oslo_utils import timeutils

from nova_tags.backends import action_log, cells, nova
from nova_tags.model import paging, states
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
# How long a deleted server can still be asked for, as on AWS.
_LINGERS = datetime.timedelta(hours=1)


class Volume(NamedTuple):
    id: str
    device_name: str | None
    boot_index: int | None
    delete_on_termination: bool
    requested_at: datetime.datetime


@dataclasses.dataclass(frozen=True)
class Server:
    uuid: str
    user_id: str | None
    display_name: str | None
    reservation_id: str
    image_ref: str | None
    kernel_id: str | None
    ramdisk_id: str | None
    launch_index: int | None
    key_name: str | None
    vm_state: str
    vm_mode: str | None
    task_state: str | None
    power_state: int | None
    locked: bool | None
    availability_zone: str | None
    hostname: str | None
    root_device_name: str | None
    architecture: str | None
    os_type: str | None
    requested_at: datetime.datetime
    launched_at: datetime.datetime
    flavor: dict[str, Any]
    # Nova's cache of the server's ports.
    network_info: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    volumes: list[Volume] = dataclasses.field(default_factory=list)
    firmware: str | None = None
    # Its latest stop, unless it has been started since. Nova's own stops have no user.
    stopped_at: datetime.datetime | None = None
    stopped_by: str | None = None

    @property
    def state(self) -> str:
        """In EC2's terms."""
        return states.of_server(self.vm_state, self.task_state, self.power_state)

    @property
    def has_local_root(self) -> bool:
        awaits_root_volume = self.vm_state == 'building' and not self.image_ref
        return not (self.root_volume or awaits_root_volume)

    @property
    def root_volume(self) -> Volume | None:
        return next((each for each in self.volumes if each.boot_index == 0), None)


_PLAIN_FIELDS = [field.name for field in dataclasses.fields(Server)][:-8]


def live(stems: Collection[str], or_ended: bool = False) -> Iterator[tuple[str, str]]:
    """Yield the UUID and the project of each live server that a stem names.

    With ``or_ended``, those that were deleted lately count too, so their cells must
    answer.
    """
    for batch in paging.batches(stems, sql.BATCH_SIZE):
        # With no project in it, this query can only take the index on UUIDs.
        named = sql.starts_with_any(_MAPPING.instance_uuid, batch)
        mappings = nova.query_api_database(_MAPPINGS.where(named))
        yield from _remaining(mappings, _counted(or_ended), or_ended).items()
        if or_ended and any(q and cell is None for _, _, cell, q in mappings):
            rows = nova.query_api_database(_MAPPINGS.where(named, _ended_unscheduled()))
            yield from (row[:2] for row in rows)


def _counted(or_ended: bool) -> sa.ColumnElement[bool]:
    if not or_ended:
        return _IS_LIVE
    ended_at = sa.func.coalesce(_INSTANCE.deleted_at, _INSTANCE.terminated_at)
    return sa.or_(_IS_LIVE, ended_at >= timeutils.utcnow() - _LINGERS)


def _ended_unscheduled() -> sa.ColumnElement[bool]:
    """Of a server that is deleted before it has a cell, only the mapping is left."""
    is_recent = _MAPPING.updated_at >= timeutils.utcnow() - _LINGERS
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
            cell: query.where(_INSTANCE.uuid.in_(some))
            for cell, some in doubtful.items()
        },
        optional=() if needs_cells else doubtful.keys(),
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
        query = query.where(_MAPPING.project_id == project_id)
    while True:
        rows = nova.query_api_database(query.where(uuid > after).limit(batch_size))
        yield from _remaining(rows, _IS_LIVE).items()
        if len(rows) < batch_size:
            return
        # Nova keeps the mappings of deleted servers until they are archived.
        after, batch_size = rows[-1][0], min(4 * batch_size, _LARGEST_BATCH)


def load_many(
    project_id: str, uuids: Iterable[str], or_ended: bool = False
) -> Iterator[Server]:
    for batch in paging.batches(uuids, sql.BATCH_SIZE):
        yield from load(project_id, batch, or_ended)


def load(
    project_id: str, uuids: Collection[str], or_ended: bool = False
) -> list[Server]:
    """Return those of the servers that are live and the project's, sorted by UUID."""
    requests = nova.build_requests.c
    # One statement: Nova drops the build request only after it has mapped the cell.
    mappings = nova.query_api_database(
        sa.select(_MAPPING.instance_uuid, _MAPPING.project_id, _MAPPING.cell_id)
        .add_columns(_MAPPING.created_at, requests.instance)
        .add_columns(_ended_unscheduled().label('has_ended'))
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
        elif or_ended and mapping.has_ended:
            servers.append(_never_made(mapping.instance_uuid, mapping.created_at))
    queries = {
        cell: _CELL_QUERY.where(_counted(or_ended), _INSTANCE.uuid.in_(members))
        for cell, members in by_cell.items()
    }
    # A server has a row for each of its volumes.
    scheduled: dict[str, Server] = {}
    queued = {each.instance_uuid for each in mappings if each.is_queued}
    optional = [c for c, members in by_cell.items() if queued.issuperset(members)]
    for row in nova.query_cells(queries, () if or_ended else optional):
        if row.uuid not in scheduled:
            scheduled[row.uuid] = _scheduled(row, row.uuid in queued)
        if row.volume_id and row.is_live:
            scheduled[row.uuid].volumes.append(Volume._make(row[-5:]))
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
        .add_columns(device.delete_on_termination, device.created_at)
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


def _never_made(uuid: str, requested_at: datetime.datetime) -> Server:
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


def user_data(uuid: str) -> str | None:
    """Return it in Base64."""
    query = sa.select(_INSTANCE.user_data).where(_INSTANCE.uuid == uuid)
    return next((row[0] for row in _query_cell_of(uuid, query)), None)


def string_tags(uuid: str) -> set[str]:
    row = nova.string_tags.c
    query = sa.select(row.tag).where(row.resource_id == uuid)
    return {tag for (tag,) in _query_cell_of(uuid, query)}


def using_volumes(project_id: str, volume_ids: Collection[str]) -> set[str]:
    """Return the UUIDs of the project's servers that have any of these volumes."""
    device = nova.block_device_mapping.c
    uuids: set[str] = set()
    for batch in paging.batches(volume_ids, sql.BATCH_SIZE):
        query = sa.select(device.instance_uuid).where(
            device.volume_id.in_(batch), device.deleted + 0 == 0
        )
        uuids.update(uuid for (uuid,) in cells.of_project(project_id).query(query))
    return uuids


def _query_cell_of(uuid: str, query: sa.Executable) -> nova.Rows:
    mappings = nova.query_api_database(_MAPPINGS.where(_MAPPING.instance_uuid == uuid))
    return nova.query_cells(
        {m.cell_id: query for m in mappings if m.cell_id is not None}
    )
