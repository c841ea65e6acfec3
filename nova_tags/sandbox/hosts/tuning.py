"""Spend less time on what no test is about.

It is off by default, so that the benchmarks measure the services as they are shipped.
"""

import gc
import threading
import time
import types
from pathlib import Path
from typing import Any

import sqlalchemy as sa


def apply(data: Path) -> None:
    gc.set_threshold(50_000, 20, 20)
    _pool_sqlite_connections(data)


def _pool_sqlite_connections(data: Path) -> None:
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


def shorten_waits(service: str) -> None:
    """Call this once the service is loaded."""
    if service in ('cinder', 'heat', 'nova'):
        _wake_rpc_listeners()
    if service == 'heat':
        _poll_sooner_at_first()


def _wake_rpc_listeners() -> None:
    """oslo.messaging's fake driver looks for messages only 20 times a second."""
    from oslo_messaging._drivers import impl_fake

    arrived = threading.Condition()
    deliver = impl_fake.FakeExchange.deliver_message

    def deliver_and_wake(*args: Any, **kwargs: Any) -> None:
        deliver(*args, **kwargs)
        with arrived:
            arrived.notify_all()

    def sleep(seconds: float) -> None:
        with arrived:
            arrived.wait(seconds)

    vars(impl_fake)['time'] = types.SimpleNamespace(time=time.time, sleep=sleep)
    impl_fake.FakeExchange.deliver_message = deliver_and_wake


def _poll_sooner_at_first() -> None:
    """Heat waits a second between checks, and most fake resources take far less."""
    from heat.engine import scheduler

    def sleep(runner: Any, seconds: float | None) -> None:
        if seconds:
            runner.pause = min(2 * getattr(runner, 'pause', 0.125), seconds)
            time.sleep(runner.pause)

    scheduler.TaskRunner._sleep = sleep
