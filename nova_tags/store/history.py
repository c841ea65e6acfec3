"""Writing, searching and trimming the record of changes."""

import datetime
from collections.abc import Collection, Iterable, Iterator, MutableMapping
from typing import Any

import cachetools
import sqlalchemy as sa

from nova_tags.model import history, paging
from nova_tags.model.history import Origin, Record
from nova_tags.model.records import Change, Names, ResourceKey
from nova_tags.store import database, history_search, schema, sql
from nova_tags.store.history_search import Position, Query

_ROW = schema.history.c
_RESOURCE = [_ROW[name] for name in ResourceKey._fields]
_INSERT = schema.history.insert().inline()
_HORIZON = sa.select(sa.func.max(schema.trims.c.horizon))
# In one statement, which reads every record of each.
_RESOURCES_NAMED_AT_ONCE = 100
_REQUESTS_REMEMBERED = 10_000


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
        self,
        wanted: Query,
        before: Position | None = None,
        batch_size: int = history_search.LARGEST_BATCH,
    ) -> Iterator[Record]:
        """Yield records as they are needed, the last written first."""
        for batch in self.search_in_batches(wanted, before, batch_size):
            yield from batch.records

    def search_in_batches(
        self, wanted: Query, before: Position | None, batch_size: int
    ) -> Iterator[history_search.Batch]:
        return history_search.batches(self._db, wanted, before, batch_size)

    def of_resources(
        self,
        resource_ids: Collection[str],
        keys: Collection[str] | None,
        since: datetime.datetime,
    ) -> dict[ResourceKey, list[Record]]:
        """Return resources' changes since a time, of some keys or of all."""
        query = sa.select(schema.history).where(
            _ROW.resource_id.in_(resource_ids), _ROW.changed_at >= since
        )
        if keys is not None:
            query = query.where(_ROW.tag_key.in_(keys))
        query = sql.force_index(query, schema.history, 'ec2_tags_history_of_tag')
        records: dict[ResourceKey, list[Record]] = {}
        with self._db.transaction() as connection:
            for found in map(history_search.record_of, connection.execute(query).all()):
                records.setdefault(found.resource_key, []).append(found)
        return records

    def changed_resource_ids(
        self, project_ids: Collection[str], since: datetime.datetime, limit: int
    ) -> set[str] | None:
        """Return None if the projects have more than ``limit`` changes since then."""
        conditions = _ROW.project_id.in_(project_ids), _ROW.changed_at >= since

        def changes(column: sa.ColumnElement[Any]) -> sa.Select[Any]:
            query = sa.select(column).where(*conditions)
            return sql.force_index(query, schema.history, 'ec2_tags_history_by_project')

        with self._db.transaction() as connection:
            if sql.has_more_rows(connection, changes(_ROW.changed_at), limit):
                return None
            return set(connection.scalars(changes(_ROW.resource_id).distinct()))

    def last_names(self, resource_keys: Collection[ResourceKey]) -> Names:
        """Return the name that each resource had at its last change with a name."""
        found = {}
        for batch in paging.batches(resource_keys, _RESOURCES_NAMED_AT_ONCE):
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

    def user_ids_named(self, names: Collection[str]) -> set[str]:
        query = sa.select(_ROW.user_name, _ROW.user_id).distinct()
        with self._db.transaction() as connection:
            rows = connection.execute(query.where(_ROW.user_name.in_(names)))
            return {user_id for _, user_id in rows if user_id}

    def has_user(self, user_id: str) -> bool:
        query = sa.select(_ROW.user_id).where(_ROW.user_id == user_id).limit(1)
        with self._db.transaction() as connection:
            return connection.scalar(query) is not None

    def resource_ids_named(
        self, project_id: str | None, names: Collection[str]
    ) -> set[str]:
        query = sa.select(_ROW.resource_id).distinct()
        query = query.where(_ROW.resource_name.in_(names))
        if project_id is not None:
            query = query.where(_ROW.project_id == project_id)
        query = sql.force_index(query, schema.history, 'ec2_tags_history_by_name')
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
        # By request. A large one fills many batches, and is looked up for the first.
        is_unfinished: MutableMapping[str, bool] = cachetools.LRUCache(
            _REQUESTS_REMEMBERED
        )
        while True:
            with self._db.transaction() as connection:
                if not (rows := connection.execute(page).all()):
                    return
            requests_of = {
                row.number: set(filter(None, [row.request_id, row.global_request_id]))
                for row in rows
            }
            requests = set().union(*requests_of.values())
            verdicts = {
                key: is_unfinished[key] for key in requests if key in is_unfinished
            }
            verdicts |= self._go_on_after(requests - verdicts.keys(), horizon)
            is_unfinished.update(verdicts)
            old = [
                number
                for number, request_ids in requests_of.items()
                if not any(map(verdicts.get, request_ids))
            ]
            if not dry_run:
                with self._db.transaction() as connection:
                    connection.execute(
                        schema.history.delete().where(_ROW.number.in_(old))
                    )
            yield len(old)
            page = query.where(sql.follows(self._db.engine.name, order, rows[-1]))

    def _go_on_after(
        self, request_ids: Collection[str], horizon: datetime.datetime
    ) -> dict[str, bool]:
        if not request_ids:
            return {}
        later = self.search(Query(None, request_ids=request_ids, since=horizon))
        unfinished = {key for record in later for key in record.origin.request_ids}
        return {request_id: request_id in unfinished for request_id in request_ids}
