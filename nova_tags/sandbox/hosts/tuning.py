"""Spend less time on what no test is about.

It is off by default, so that the benchmarks measure the services as they are shipped.
"""

import functools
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


def apply_to_loaded(service: str) -> None:
    _cache_file_searches()
    if service == 'neutron':
        _choose_among_fewer_addresses()
    if service == 'nova':
        _reuse_schema_validators()
        _skip_reading_allocations()
    if service in ('cinder', 'heat', 'nova'):
        _wake_rpc_listeners()
    if service == 'heat':
        _poll_sooner_at_first()
        _retry_sooner()


def _cache_file_searches() -> None:
    """oslo.policy looks for its files in every directory, at each check of a rule."""
    from oslo_config import cfg

    find_file = functools.cache(cfg.CONF.find_file)
    vars(cfg.CONF)['find_file'] = find_file


def _choose_among_fewer_addresses() -> None:
    """Neutron lists 1,000 free addresses to pick one."""
    from neutron.ipam.drivers.neutrondb_ipam import driver

    driver.MAX_WIN = 100


def _reuse_schema_validators() -> None:
    """Nova builds a class for each validation, and validates its own answers too."""
    import jsonschema
    from oslo_config import cfg

    cfg.CONF.set_override('response_validation', 'ignore', 'api')
    extend, classes = jsonschema.validators.extend, {}

    def extend_once(base: Any, validators: dict[str, Any]) -> Any:
        key = base, frozenset(validators)
        if key not in classes:
            classes[key] = extend(base, validators)
        return classes[key]

    vars(jsonschema.validators)['extend'] = extend_once


def _skip_reading_allocations() -> None:
    """To build or delete one server, Nova asks Placement about each on the host.

    Only PCI devices and a driver's reshape need the answers, and we have neither.
    """
    from nova.scheduler.client import report

    report.SchedulerReportClient.get_allocations_for_provider_tree = lambda *_: {}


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


def _retry_sooner() -> None:
    """Heat doubles its wait before each retry, so five that fail take a minute."""
    from heat.common import timeutils

    delay = timeutils.retry_backoff_delay

    def capped_delay(attempt: int, **options: float) -> float:
        return delay(min(attempt, 2), **options)

    timeutils.retry_backoff_delay = capped_delay
