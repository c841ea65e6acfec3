"""Writing, searching and trimming the record of changes."""

import dataclasses
import datetime
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from nova_tags.model import history, paging, patterns
from nova_tags.model.history import Origin, Record
from nova_tags.model.records import Change, Names, ResourceKey
from nova_tags.store import database, schema, sql

_ROW = schema.history.c
_RESOURCE = [_ROW[name] for name in ResourceKey._fields]
_INSERT = schema.history.insert().inline()
_ZERO = sa.literal_column('0', sa.BigInteger)
_LARGEST_BATCH = 10_000
_HORIZON = sa.select(sa.func.max(schema.trims.c.horizon))


@dataclasses.dataclass(frozen=True)
class Query:
    """Which records are wanted. None asks nothing."""

    project_id: str | None
    resource_types: Collection[str] | None = None
    uuid_prefixes: Collection[str] | None = None
    keys: patterns.AnyOf | None = None
    user_ids: Collection[str] | None = None
    # Requests' own ids, or their global ones.
    request_ids: Collection[str] | None = None
    # Both count as inside.
    since: datetime.datetime | None = None
    until: datetime.datetime | None = None


def record(
    connection: sa.Connection,
    changes: Iterable[Change],
    changed_at: datetime.datetime,
    origin: Origin,
    names: Names,
) -> None:
    shared = {'changed_at': changed_at, **origin._asdict()}
    shared['user_name'] = schema.storable_name(origin.user_name)
    if rows := [
        dict(
            shared,
            **resource_key._asdict(),
            resource_name=schema.storable_name(names.get(resource_key)),
            tag_key=key,
            value_before=old,
            value_after=new,
        )
        for resource_key, before, after in changes
        for key, old, new in history.differences(before, after)
    ]:
        connection.execute(_INSERT, rows)


class HistoryStore:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def search(
        self, wanted: Query, below: int | None = None, batch_size: int = _LARGEST_BATCH
    ) -> Iterator[Record]:
        """Yield records as they are needed, the last written first.

        They are in order of their numbers, since workers' clocks can disagree.
        """
        project: sa.ColumnElement[str] = _ROW.project_id
        number: sa.ColumnElement[int] = _ROW.number
        time = sa.type_coerce(_ROW.changed_at + _ZERO, _ROW.changed_at.type)
        bounds = []
        if wanted.uuid_prefixes is not None or wanted.request_ids is not None:
            # Or a planner may walk a whole project's records, to save sorting a few.
            project, number = project + '', number + _ZERO
        elif wanted.since:
            # Or the search would go on to the oldest record.
            if (lowest := self._lowest_number_in_period(wanted)) is None:
                return
            bounds.append(number >= lowest)
        query = (
            sa.select(schema.history)
            .where(*bounds, *_conditions(wanted, project, time))
            .order_by(number.desc())
        )
        while True:
            page = query if below is None else query.where(number < below)
            with self._db.transaction() as connection:
                found = list(map(_record, connection.execute(page.limit(batch_size))))
            yield from (
                record
                for record in found
                if not wanted.keys or wanted.keys.matches(record.key)
            )
            if len(found) < batch_size:
                return
            # The caller has filters of its own, which have passed over most.
            below, batch_size = found[-1].number, min(4 * batch_size, _LARGEST_BATCH)

    def of_resources(
        self,
        resource_ids: Collection[str],
        keys: Collection[str] | None,
        since: datetime.datetime,
    ) -> dict[ResourceKey, list[Record]]:
        """Return resources' changes since a time, of some keys or of all."""
        # The sum keeps planners on the index by resource.
        time = sa.type_coerce(_ROW.changed_at + _ZERO, _ROW.changed_at.type)
        query = sa.select(schema.history).where(
            _ROW.resource_id.in_(resource_ids), time >= since
        )
        if keys is not None:
            query = query.where(_ROW.tag_key.in_(keys))
        records: dict[ResourceKey, list[Record]] = {}
        with self._db.transaction() as connection:
            for found in map(_record, connection.execute(query).all()):
                records.setdefault(found.resource_key, []).append(found)
        return records

    def _lowest_number_in_period(self, wanted: Query) -> int | None:
        period = Query(wanted.project_id, since=wanted.since, until=wanted.until)
        # The sum makes planners take the index on times.
        query = sa.select(sa.func.min(_ROW.number + _ZERO)).where(
            *_conditions(period, _ROW.project_id, _ROW.changed_at)
        )
        with self._db.transaction() as connection:
            return connection.scalar(query)

    def last_names(self, resource_keys: Collection[ResourceKey]) -> Names:
        """Return the name that each resource had at its last change with a name."""
        found = {}
        for batch in paging.batches(resource_keys, paging.BATCH_SIZE):
            latest = (
                sa.select(sa.func.max(_ROW.number).label('number'))
                .where(_ROW.resource_id.in_([key.resource_id for key in batch]))
                .where(_ROW.resource_name.is_not(None))
                .group_by(*_RESOURCE)
                .subquery()
            )
            query = sa.select(_ROW.resource_name, *_RESOURCE).join(
                latest, latest.c.number == _ROW.number
            )
            with self._db.transaction() as connection:
                for name, *resource in connection.execute(query):
                    found[ResourceKey(*resource)] = name
        return {key: found[key] for key in resource_keys if key in found}

    def user_ids_named(
        self, project_id: str | None, names: Collection[str]
    ) -> set[str]:
        return self._distinct(_ROW.user_id, project_id, _ROW.user_name.in_(names))

    def resource_ids_named(
        self, project_id: str | None, names: Collection[str]
    ) -> set[str]:
        is_named = _ROW.resource_name.in_(names)
        return self._distinct(_ROW.resource_id, project_id, is_named)

    def _distinct(
        self,
        column: sa.ColumnElement[str],
        project_id: str | None,
        condition: sa.ColumnElement[bool],
    ) -> set[str]:
        scope = _conditions(Query(project_id), _ROW.project_id, _ROW.changed_at)
        query = sa.select(column).distinct().where(condition, *scope)
        with self._db.transaction() as connection:
            return set(connection.scalars(query))

    def horizon(self) -> datetime.datetime | None:
        """Return the time before which records may have been trimmed."""
        with self._db.transaction() as connection:
            return connection.scalar(_HORIZON)

    def trim(
        self, horizon: datetime.datetime, batch_size: int, dry_run: bool
    ) -> Iterator[int]:
        """Remove older records, and yield how many, batch by batch.

        A request that went on past the horizon stays whole, so that it can be undone.
        """
        if not dry_run:
            # First, so that nobody is answered from half a history.
            with self._db.transaction() as connection:
                dialect = connection.dialect.name
                same = schema.trims.c.horizon
                upsert = sql.upsert(dialect, schema.trims, horizon=same)
                connection.execute(upsert, {'horizon': horizon})
        order = [_ROW.changed_at, _ROW.number]
        query = (
            sa.select(*order, _ROW.request_id, _ROW.global_request_id)
            .where(_ROW.changed_at < horizon)
            .order_by(*order)
            .limit(batch_size)
        )
        page = query
        while True:
            with self._db.transaction() as connection:
                if not (rows := connection.execute(page).all()):
                    return
            origins = {
                row.number: Origin(
                    request_id=row.request_id, global_request_id=row.global_request_id
                )
                for row in rows
            }
            requests = _request_ids(origins.values())
            later = self.search(Query(None, request_ids=requests, since=horizon))
            unfinished = _request_ids(record.origin for record in later)
            old = [
                number
                for number, origin in origins.items()
                if unfinished.isdisjoint(origin.request_ids)
            ]
            if not dry_run:
                with self._db.transaction() as connection:
                    connection.execute(
                        schema.history.delete().where(_ROW.number.in_(old))
                    )
            yield len(old)
            page = query.where(sql.follows(order, rows[-1]))


def _conditions(
    wanted: Query, project: sa.ColumnElement[str], time: sa.ColumnElement[Any]
) -> Iterator[sa.ColumnElement[bool]]:
    yield sql.may_match(_ROW.tag_key, wanted.keys)
    if wanted.project_id is not None:
        yield project == wanted.project_id
    if wanted.resource_types is not None:
        yield _ROW.resource_type.in_(wanted.resource_types)
    if wanted.uuid_prefixes is not None:
        yield sql.starts_with_any(_ROW.resource_id, wanted.uuid_prefixes)
    if wanted.user_ids is not None:
        yield _ROW.user_id.in_(wanted.user_ids)
    if (requests := wanted.request_ids) is not None:
        yield _ROW.request_id.in_(requests) | _ROW.global_request_id.in_(requests)
    if wanted.since:
        yield time >= wanted.since
    if wanted.until:
        yield time <= wanted.until


def _request_ids(origins: Iterable[Origin]) -> set[str]:
    return {request_id for origin in origins for request_id in origin.request_ids}


def _record(row: Sequence[Any]) -> Record:
    number, at, project_id, type_name, uuid, key, before, after, *origin, name = row
    resource_key = ResourceKey(project_id, type_name, uuid)
    return Record(number, at, resource_key, key, before, after, Origin(*origin), name)
