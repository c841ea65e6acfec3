"""Let services that expect a database server share SQLite between threads."""

import contextlib
import sqlite3
from pathlib import Path
from typing import Any

import sqlalchemy as sa

_WRITES = ('INSERT', 'UPDATE', 'DELETE', 'SAVEPOINT')


def adapt(data: Path) -> None:
    for database in data.glob('*.db'):
        with contextlib.closing(sqlite3.connect(database)) as connection:
            connection.execute('PRAGMA journal_mode = WAL')
    sa.event.listen(sa.Engine, 'before_cursor_execute', _begin_late, retval=True)


def _begin_late(
    connection: sa.Connection, cursor: Any, statement: str, parameters: Any, *_: Any
) -> tuple[str, Any]:
    """Open a transaction at its first write.

    oslo.db opens it at the first read, and SQLite will not wait for the lock when
    such a transaction goes on to write: it fails with "database is locked".
    """
    if connection.dialect.name == 'sqlite':
        if statement == 'BEGIN':
            statement = 'SELECT 1'
        elif not cursor.connection.in_transaction and (
            statement.lstrip().upper().startswith(_WRITES)
        ):
            cursor.execute('BEGIN IMMEDIATE')
    return statement, parameters
