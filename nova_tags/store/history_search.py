"""Searches the history in statements whose cost does not grow with its size.

If an index finds few records for one of the filters, those are read and sorted.
Otherwise the search goes through an index that has them in order, in windows.
"""

import dataclasses
import datetime
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from nova_tags.model import patterns
from nova_tags.model.history import Origin, Record
from nova_tags.model.records import ResourceKey
from nova_tags.store import database, schema, sql

LARGEST_BATCH = 10_000
# The most records that a statement examines, but for those of named resources or
# requests: through an index, and in a window.
FEW = 5000
WINDOW_SIZE = 10_000
# The batch after one that did not fill the caller's page.
_LATER_BATCH = 2000

_ROW = schema.history.c
# Adding this, or '', to a column keeps planners off that column's indexes.
_ZERO = sa.literal_column('0', sa.BigInteger)
_UNINDEXED_NUMBER = _ROW.number + _ZERO
_UNINDEXED_TIME = sa.type_coerce(_ROW.changed_at + _ZERO, _ROW.changed_at.type)

_Condition = sa.ColumnElement[bool]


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


class Position(NamedTuple):
    """A search goes on with the records before this one."""

    number: int
    # Set if the search goes by time, as it does through a period of many records.
    changed_at: datetime.datetime | None = None


class Batch(NamedTuple):
    records: list[Record]
    is_by_time: bool
    # None if no batch follows.
    end: Position | None

    def position_of(self, record: Record) -> Position:
        return Position(record.number, record.changed_at if self.is_by_time else None)


class _Index(NamedTuple):
    name: str
    columns: Sequence[sa.Column[Any]]
    # What it can answer alone, as SQL and as a search.
    conditions: Sequence[_Condition]
    answers: Query

    def select(self, *columns: Any) -> sa.Select[Any]:
        """Only this index has this order, so PostgreSQL too takes no other."""
        query = sa.select(*columns).where(*self.conditions)
        query = query.order_by(*(column.desc() for column in self.columns))
        return sql.force_index(query, schema.history, self.name)


def batches(
    db: database.Database, wanted: Query, before: Position | None, batch_size: int
) -> Iterator[Batch]:
    """Yield the records that match, the last written first. A batch can be empty."""
    if before:
        is_by_time = before.changed_at is not None
        few = None if is_by_time else _query_of_few(db, wanted)
    else:
        few = _query_of_few(db, wanted)
        is_by_time = few is None and bool(wanted.since or wanted.until)
    while True:
        with db.transaction() as connection:
            if few is None:
                query, end = _window(connection, wanted, before, is_by_time)
            else:
                query, end = few.where(*_before(before, _UNINDEXED_NUMBER)), None
            found = list(map(record_of, connection.execute(query.limit(batch_size))))
        batch = Batch(found, is_by_time, end)
        if len(found) == batch_size:
            end = batch.position_of(found[-1])
        if wanted.keys:
            found = [record for record in found if wanted.keys.matches(record.key)]
        yield batch._replace(records=found, end=end)
        if end is None:
            return
        before, batch_size = end, max(batch_size, _LATER_BATCH)


def _query_of_few(db: database.Database, wanted: Query) -> sa.Select[Any] | None:
    query = sa.select(schema.history).order_by(_UNINDEXED_NUMBER.desc())
    query = query.where(*_filters(wanted), *_period(wanted, _UNINDEXED_TIME))
    if wanted.uuid_prefixes is not None or wanted.request_ids is not None:
        return query
    in_period = _by_time(wanted) if wanted.since or wanted.until else None
    for index in filter(None, [_by_key(wanted), _by_user(wanted), in_period]):
        entries = index.select(sa.literal_column('1'))
        with db.transaction() as connection:
            has_many = sql.has_more_rows(connection, entries, FEW)
        if not has_many:
            query = query.where(*index.conditions)
            return sql.force_index(query, schema.history, index.name)
    return None


def _by_key(wanted: Query) -> _Index | None:
    if not wanted.keys or wanted.keys.wild:
        return None
    conditions = [_leading(_ROW.tag_key, wanted.keys.exact)]
    if wanted.project_id is not None:
        # PostgreSQL seeks to a list of values only in an index's first column.
        conditions.append(_ROW.project_id == wanted.project_id)
    return _Index(
        'ec2_tags_history_by_key',
        [_ROW.tag_key, _ROW.project_id, _ROW.number],
        conditions,
        Query(wanted.project_id, keys=wanted.keys),
    )


def _by_user(wanted: Query) -> _Index | None:
    if wanted.user_ids is None:
        return None
    return _Index(
        'ec2_tags_history_by_user',
        [_ROW.user_id, _ROW.number],
        [_leading(_ROW.user_id, wanted.user_ids)],
        Query(None, user_ids=wanted.user_ids),
    )


def _by_time(wanted: Query) -> _Index:
    order, period = [_ROW.changed_at, _ROW.number], _period(wanted, _ROW.changed_at)
    answers = Query(wanted.project_id, since=wanted.since, until=wanted.until)
    if wanted.project_id is None:
        return _Index('ec2_tags_history_by_time', order, period, answers)
    order, conditions = [_ROW.project_id, *order], [*_in_project(wanted), *period]
    return _Index('ec2_tags_history_by_project', order, conditions, answers)


def _by_number(wanted: Query) -> _Index:
    """Return the narrowest index that has the records in order."""
    if (index := _by_user(wanted)) and len(wanted.user_ids or ()) == 1:
        return index
    if wanted.project_id is None:
        return _Index('PRIMARY', [_ROW.number], [], Query(None))
    if wanted.keys and len(wanted.keys.exact) == 1 and (index := _by_key(wanted)):
        return index
    order = [_ROW.project_id, _ROW.number]
    return _Index(
        'ec2_tags_history_in_order',
        order,
        _in_project(wanted),
        Query(wanted.project_id),
    )


def _leading(column: sa.Column[str], values: Collection[str]) -> _Condition:
    """A single value is given twice, or planners drop its column from the order."""
    return column.in_([*values, *values] if len(values) == 1 else sorted(values))


def _window(
    connection: sa.Connection, wanted: Query, before: Position | None, is_by_time: bool
) -> tuple[sa.Select[Any], Position | None]:
    """Return the query of the next window, and its last record if more may follow."""
    index = _by_time(wanted) if is_by_time else _by_number(wanted)
    start = _before(before, _ROW.number)
    if wanted == index.answers:
        # Every record that the statement examines is in its batch.
        return index.select(schema.history).where(*start), None
    conditions = [*start, *_filters(wanted), *_period(wanted, _UNINDEXED_TIME)]
    position = [_ROW.number, _ROW.changed_at] if is_by_time else [_ROW.number]
    last = index.select(*position).where(*start).offset(WINDOW_SIZE - 1).limit(1)
    row = connection.execute(last).first()
    end = Position(*row) if row else None
    if end and end.changed_at:
        # Given two lower bounds of an index, SQLite can stop at the wider one.
        index = _by_time(dataclasses.replace(wanted, since=end.changed_at))
        is_later = _ROW.changed_at > end.changed_at
        conditions.append(is_later | (_ROW.number >= end.number))
    elif end:
        conditions.append(_ROW.number >= end.number)
    return index.select(schema.history).where(*conditions), end


def _before(
    position: Position | None, number: sa.ColumnElement[int]
) -> list[_Condition]:
    if position is None:
        return []
    if position.changed_at is None:
        return [number < position.number]
    return [
        _ROW.changed_at <= position.changed_at,
        (_ROW.changed_at < position.changed_at) | (number < position.number),
    ]


def _in_project(wanted: Query) -> list[_Condition]:
    if wanted.project_id is None:
        return []
    return [_leading(_ROW.project_id, [wanted.project_id])]


def _period(wanted: Query, time: sa.ColumnElement[Any]) -> list[_Condition]:
    conditions = []
    if wanted.since:
        conditions.append(time >= wanted.since)
    if wanted.until:
        conditions.append(time <= wanted.until)
    return conditions


def _filters(wanted: Query) -> Iterator[_Condition]:
    if wanted.project_id is not None:
        yield _ROW.project_id + '' == wanted.project_id
    if wanted.keys:
        yield sql.may_match(_ROW.tag_key + '', wanted.keys)
    if wanted.resource_types is not None:
        yield _ROW.resource_type.in_(wanted.resource_types)
    if wanted.uuid_prefixes is not None:
        yield sql.starts_with_any(_ROW.resource_id, wanted.uuid_prefixes)
    if wanted.user_ids is not None:
        yield (_ROW.user_id + '').in_(wanted.user_ids)
    if (requests := wanted.request_ids) is not None:
        yield _ROW.request_id.in_(requests) | _ROW.global_request_id.in_(requests)


def record_of(row: Sequence[Any]) -> Record:
    number, at, project_id, type_name, uuid, key, before, after, *origin, name = row
    resource_key = ResourceKey(project_id, type_name, uuid)
    return Record(number, at, resource_key, key, before, after, Origin(*origin), name)
