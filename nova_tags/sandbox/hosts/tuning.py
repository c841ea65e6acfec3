"""Spend less processor time on what no test is about.

It is off by default, so that the benchmarks measure the services as they are shipped.
"""

import gc
from pathlib import Path
from typing import Any

import sqlalchemy as sa


def apply(data: Path) -> None:
    gc.set_threshold(50_000, 20, 20)
    create_engine = sa.create_engine

    def create_tuned(url: sa.URL | str, **options: Any) -> sa.Engine:
        if str(data) not in str(url):
            return create_engine(url, **options)
        # oslo.db opens SQLite, which then parses its schema, for each transaction.
        options |= {'poolclass': sa.QueuePool, 'pool_size': 16, 'max_overflow': -1}
        options |= {'pool_pre_ping': False, 'query_cache_size': 5000}
        engine = create_engine(url, **options)
        sa.event.listen(engine, 'before_cursor_execute', _note_cursor)
        sa.event.listen(engine, 'checkin', _close_cursors)
        return engine

    sa.create_engine = create_tuned


def _note_cursor(connection: sa.Connection, cursor: Any, *_: Any) -> None:
    connection.info.setdefault('cursors', []).append(cursor)


def _close_cursors(connection: Any, record: Any) -> None:
    """A cursor that was read halfway would show the next user an old snapshot."""
    for cursor in record.info.pop('cursors', []):
        if connection:
            cursor.close()
