"""SQL that the stores and the lookup of servers have in common."""

import datetime
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import mysql, postgresql, sqlite

from nova_tags.model import ids, patterns, times
from nova_tags.store import schema

# More cost a planner more than they save.
_MAX_LIKE_PIECES = 4
# Past this many patterns, the database gets only their starts, which an index serves.
_MAX_WHOLE_LIKES = 10


def starts_with_any(
    column: sa.ColumnElement[Any], uuid_prefixes: Collection[str]
) -> sa.ColumnElement[bool]:
    """Match a column of UUIDs against UUID prefixes, in a way that can use an index."""
    uuids = [uuid_prefix for uuid_prefix in uuid_prefixes if ids.is_uuid(uuid_prefix)]
    ranges = [
        ids.uuid_range(uuid_prefix)
        for uuid_prefix in uuid_prefixes
        if not ids.is_uuid(uuid_prefix)
    ]
    return sa.or_(
        column.in_(uuids) if uuids else sa.false(),
        *(column.between(*bounds) for bounds in ranges),
    )


def upsert(
    dialect_name: str, table: sa.Table, *replaced: str, **changes: Any
) -> sa.Insert:
    """Insert a row, or change the one that is there. Either way, that locks it.

    The ``replaced`` columns take the values of the row that was to be inserted.
    """
    if dialect_name in schema.MYSQL_DIALECTS:
        insert: Any = mysql.insert(table)
        changes |= {name: insert.inserted[name] for name in replaced}
        return insert.on_duplicate_key_update(changes)
    insert = (sqlite if dialect_name == 'sqlite' else postgresql).insert(table)
    changes |= {name: insert.excluded[name] for name in replaced}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=changes)


def force_index(query: sa.Select[Any], table: sa.Table, name: str) -> sa.Select[Any]:
    """MariaDB tends to take an index by its first column alone, and read all of it."""
    for dialect in schema.MYSQL_DIALECTS:
        query = query.with_hint(table, f'FORCE INDEX ({name})', dialect)
    return query


def has_more_rows(connection: sa.Connection, query: sa.Select[Any], limit: int) -> bool:
    """Count no further than the limit, so that the cost is bounded."""
    rows = query.limit(limit + 1).subquery()
    count = connection.scalar(sa.select(sa.func.count()).select_from(rows))
    return (count or 0) > limit


def now(connection: sa.Connection) -> datetime.datetime:
    """Return the time by the database's clock, which is the same for every worker."""
    if connection.dialect.name == 'sqlite':
        return times.now()
    is_mysql = connection.dialect.name in schema.MYSQL_DIALECTS
    clock = 'UTC_TIMESTAMP(6)' if is_mysql else "clock_timestamp() AT TIME ZONE 'UTC'"
    moment = connection.exec_driver_sql(f'SELECT {clock}').scalar_one()
    return moment.replace(tzinfo=datetime.UTC)


def follows(
    dialect_name: str, columns: Sequence[sa.Column[str]], position: Sequence[str]
) -> sa.ColumnElement[bool]:
    """Select the rows after a position, in the form that the database can seek to."""
    column, value = columns[0], position[0]
    if len(columns) == 1:
        return column > value
    if dialect_name not in schema.MYSQL_DIALECTS:
        return sa.tuple_(*columns) > tuple(position[: len(columns)])
    rest_follows = follows(dialect_name, columns[1:], position[1:])
    later = sa.or_(column > value, sa.and_(column == value, rest_follows))
    return sa.and_(column >= value, later)


def may_match(
    column: sa.ColumnElement[str], wanted: patterns.AnyOf | None
) -> sa.ColumnElement[bool]:
    """Select every text that matches, and perhaps a few more.

    LIKE has no "one or none", and ignores letter case on SQLite, so the patterns
    themselves have the last word on each row.
    """
    if wanted is None:
        return sa.true()
    is_few = len(wanted.wild) <= _MAX_WHOLE_LIKES
    likes = {
        _like(pattern.pieces if is_few else [pattern.pieces[0], ''])
        for pattern in wanted.wild
    }
    if '%' in likes:
        return sa.true()
    return sa.or_(
        column.in_(sorted(wanted.exact)) if wanted.exact else sa.false(),
        *(column.like(like, escape='!') for like in sorted(likes)),
    )


def _like(pieces: Sequence[str]) -> str:
    *leading, last = pieces
    specials = {ord(character): '!' + character for character in '!%_'}
    return '%'.join(
        piece.translate(specials) for piece in [*leading[:_MAX_LIKE_PIECES], last]
    )
