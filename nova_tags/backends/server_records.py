"""Reads servers' pasts from Nova's cells, archived servers' too."""

import collections
import datetime
import functools
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from nova_tags.backends import cells, nova
from nova_tags.model import ledger, resource_types, server_periods
from nova_tags.model.ledger import Time
from nova_tags.model.meters import Size
from nova_tags.model.records import ResourceKey
from nova_tags.model.server_periods import Event, Flavor, Resize, ServerRecord

# Large, since the archive has no indexes and is read through for each batch.
_BATCH_SIZE = 5000
_BUILT = 'compute__do_build_and_run_instance'
_EVENTS = [_BUILT, *server_periods.STOPPED_AFTER, *server_periods.RESIZE_EVENTS]

# Turns one of Nova's tables into itself, or into its archive.
_Place = Callable[[sa.Table], Any]
_PLACES: tuple[_Place, _Place] = (lambda table: table, nova.archive_of)
# Gives the conditions on the columns of Nova's instances, or of their archive.
_Filter = Callable[[Any], Iterable[sa.ColumnElement[bool]]]
_Uuids = list[str] | sa.Select[Any]


class _Row(NamedTuple):
    """Columns of Nova's instances."""

    id: int
    uuid: str
    project_id: str
    display_name: str | None
    vm_state: str
    deleted: int
    created_at: datetime.datetime | None
    launched_at: datetime.datetime
    updated_at: datetime.datetime | None
    terminated_at: datetime.datetime | None
    deleted_at: datetime.datetime | None
    instance_type_id: int
    vcpus: int | None
    memory_mb: int | None
    root_gb: int | None
    ephemeral_gb: int | None


def flavors() -> list[Flavor]:
    rows = nova.query_api_database(sa.select(nova.flavor_rows))
    return [
        Flavor(row.id, _aware(row.created_at) or ledger.BEGINNING, _size(row, row.name))
        for row in rows
    ]


def live_ids() -> set[str]:
    """Return the servers that Nova has not deleted. Every cell must answer."""
    server = nova.instances.c
    query = sa.select(server.uuid).where(server.deleted == 0)
    return {uuid for (uuid,) in nova.query_cells(dict.fromkeys(nova.cell_ids(), query))}


def required_cells(project_id: str | None, since: Time) -> list[int]:
    """Return the cells that are known to have had the project's servers since then."""
    if project_id is None:
        return nova.cell_ids()
    found = cells.of_project(project_id, deleted_since=since.replace(tzinfo=None))
    return [cell for cell in found.ids if cell not in found.optional]


def read(
    project_id: str | None = None,
    changed_since: Time | None = None,
    ended_after: Time | None = None,
    uuids: Collection[str] | None = None,
    required: Collection[int] | None = None,
    on_missing_cell: Callable[[], None] = lambda: None,
) -> Iterator[ServerRecord]:
    """Yield the servers that have ever run. By default, every cell must answer."""

    def wanted(server: Any) -> Iterator[sa.ColumnElement[bool]]:
        """A server that meets these goes on meeting them as Nova changes it."""
        if project_id is not None:
            yield server.project_id == project_id
        if uuids is not None:
            yield server.uuid.in_(uuids)
        if changed_since:
            since = changed_since.replace(tzinfo=None)
            yield (server.updated_at >= since) | (server.deleted_at >= since)
        if ended_after:
            since = ended_after.replace(tzinfo=None)
            yield (server.deleted == 0) | (server.deleted_at >= since)

    for cell in nova.cell_ids():
        last_row = 0
        while True:
            page = {cell: _batch_after(last_row, wanted)}
            if required is None or cell in required:
                rows = nova.query_cells(page)
            elif cell in (answers := nova.query_optional_cells(page)):
                rows = answers[cell]
            else:
                on_missing_cell()
                break
            if rows:
                yield from _with_details(cell, list(map(_Row._make, rows)), wanted)
            if len(rows) < _BATCH_SIZE:
                break
            last_row = rows[-1].id


def _batch_after(last_row: int, wanted: _Filter) -> sa.Executable:
    """One statement, so that a server which is being archived is read once.

    A row keeps its number in the archive.
    """
    parts = []
    for place in _PLACES:
        server = place(nova.instances).c
        # The second copy that a server has while it moves between cells.
        is_hidden = sa.func.coalesce(server.hidden, sa.false(), type_=sa.Boolean)
        part = (
            sa.select(*(server[name] for name in _Row._fields))
            .where(server.launched_at.is_not(None), ~is_hidden, *wanted(server))
            .where(server.id > last_row)
            .order_by(server.id)
            .limit(_BATCH_SIZE)
        )
        parts.append(sa.select(part.subquery()))
    return sa.union_all(*parts).order_by('id').limit(_BATCH_SIZE)


def _with_details(
    cell: int, servers: Sequence[_Row], wanted: _Filter
) -> Iterator[ServerRecord]:
    instance = nova.instances.c
    # Far quicker than a list of thousands of UUIDs.
    unarchived = sa.select(instance.uuid).where(
        instance.id.between(servers[0].id, servers[-1].id), *wanted(instance)
    )
    deleted = [server.uuid for server in servers if server.deleted]

    def details(query: Callable[[_Place, _Uuids], sa.Select[Any]]) -> Iterable[Any]:
        in_use, archive = _PLACES
        rows = nova.query_cells({cell: query(in_use, unarchived)})
        if not deleted:
            return rows
        # Nova may archive a deleted server's other rows before the server's own.
        archived = nova.query_cells({cell: query(archive, deleted)})
        return dict.fromkeys([*rows, *archived])

    events, resizes = collections.defaultdict(list), collections.defaultdict(list)
    built_at = {}
    for uuid, finished_at, name in details(_events):
        if name == _BUILT:
            built_at[uuid] = finished_at
        else:
            events[uuid].append(Event(_utc(finished_at), name))
    for uuid, started_at, updated_at, *fields in details(_resizes):
        resize = Resize(_utc(started_at), _utc(updated_at or started_at), *fields)
        resizes[uuid].append(resize)
    flavor_names = {
        uuid: _flavor_name(document) for uuid, document in details(_flavor_documents)
    }

    for server in servers:
        uuid, launched_at = server.uuid, server.launched_at
        # Nova resets launched_at at a resize or a rebuild.
        launched_at = min(launched_at, built_at.get(uuid, launched_at))
        yield ServerRecord(
            ResourceKey(server.project_id, resource_types.INSTANCE.name, uuid),
            server.display_name,
            created_at=_utc(server.created_at or launched_at),
            launched_at=_utc(launched_at),
            updated_at=_utc(server.updated_at or launched_at),
            ended_at=_end(server),
            vm_state=server.vm_state,
            flavor_id=server.instance_type_id,
            size=_size(server, flavor_names.get(uuid)),
            resizes=resizes.get(uuid, ()),
            events=events.get(uuid, ()),
        )


def _events(place: _Place, uuids: _Uuids) -> sa.Select[Any]:
    actions, events = place(nova.instance_actions), place(nova.instance_action_events)
    return (
        sa.select(actions.c.instance_uuid, events.c.finish_time, events.c.event)
        .join_from(events, actions, actions.c.id == events.c.action_id)
        .where(actions.c.instance_uuid.in_(uuids), events.c.event.in_(_EVENTS))
        .where(events.c.result == 'Success', events.c.finish_time.is_not(None))
        .order_by(events.c.id)
    )


def _resizes(place: _Place, uuids: _Uuids) -> sa.Select[Any]:
    move = place(nova.migrations).c
    flavor_ids = move.old_instance_type_id, move.new_instance_type_id
    return sa.select(
        move.instance_uuid, move.created_at, move.updated_at, move.status, *flavor_ids
    ).where(move.instance_uuid.in_(uuids), flavor_ids[0] != flavor_ids[1])


def _flavor_documents(place: _Place, uuids: _Uuids) -> sa.Select[Any]:
    extra = place(nova.instance_extra).c
    return sa.select(extra.instance_uuid, extra.flavor).where(
        extra.instance_uuid.in_(uuids), extra.flavor.is_not(None)
    )


@functools.lru_cache(maxsize=1000)
def _flavor_name(document: str) -> str:
    return json.loads(document)['cur']['nova_object.data']['name']


# A report holds every server's size, and most are the same.
_shared_size = functools.lru_cache(maxsize=1000)(Size)


def _size(row: Any, flavor_name: str | None) -> Size:
    disk_gb = (row.root_gb or 0) + (row.ephemeral_gb or 0)
    return _shared_size(
        row.vcpus or 0, row.memory_mb or 0, disk_gb, variant=flavor_name
    )


def _end(server: _Row) -> Time:
    """A soft delete sets deleted_at too, and leaves it there if it fails."""
    if server.deleted or server.vm_state == 'deleted':
        return _aware(server.terminated_at or server.deleted_at) or ledger.OPEN
    return ledger.OPEN


def _aware(moment: datetime.datetime | None) -> Time | None:
    return moment and _utc(moment)


def _utc(moment: datetime.datetime) -> Time:
    return moment.replace(tzinfo=datetime.UTC)
