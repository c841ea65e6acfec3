"""Connections to the tag database, and its migrations."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import sqlalchemy as sa
import tenacity
from alembic import command, migration, script
from alembic import config as alembic_config
from oslo_config import cfg
from oslo_db import exception as db_exception
from oslo_db.sqlalchemy import enginefacade
from oslo_log import log

import db_migrations
from nova_tags import conf as options
from nova_tags import metrics
from nova_tags.model import errors
from nova_tags.store import schema

LOG = log.getLogger(__name__)

NAME = 'The tag database'

T = TypeVar('T')
_Errors = type[Exception] | tuple[()]


class _Connections:
    """What one process has of a database."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.process_id = os.getpid()
        self.facade = enginefacade.transaction_context()
        self.facade.configure(max_retries=0, **settings)
        self.facade.append_on_engine_create(_allow_long_texts)
        if settings.get('mysql_wsrep_sync_wait') is None:
            self.facade.append_on_engine_create(_wait_for_galera)
        # None until the first attempt.
        self.is_reachable: bool | None = None
        self.probe = threading.Lock()


class Database:
    """Connects on first use, so that nova-api starts while the database is down."""

    def __init__(
        self,
        url: str,
        timeout: int | None = None,
        connection_parameters: str | None = None,
        is_quiet: bool = False,
        **engine_options: Any,
    ) -> None:
        """A quiet one, which is for polling, logs nothing and keeps no metrics."""
        self._is_quiet = is_quiet
        parsed = sa.make_url(url).update_query_string(connection_parameters or '')
        if timeout and parsed.get_backend_name() != 'sqlite':
            # Whatever the operator put in the URL wins.
            parsed = parsed.set(query={**_timeouts(parsed, timeout), **parsed.query})
            engine_options['pool_timeout'] = (
                engine_options.get('pool_timeout') or timeout
            )
        connection = parsed.render_as_string(hide_password=False)
        self._settings = {'connection': connection, **engine_options}
        self._last_connections = _Connections(self._settings)
        self._get_shared_engine: Callable[[], sa.Engine] | None = None
        self._timeout = timeout or -1

    @classmethod
    def from_config(
        cls,
        conf: cfg.ConfigOpts,
        no_timeout: bool = False,
        threads: int = 1,
        is_quiet: bool = False,
    ) -> 'Database':
        """``no_timeout`` is for migrations, which a timeout would cut short."""
        ours = options.DATABASE_GROUP
        # Nova's URL comes with its TLS settings and the like; another URL with none.
        novas = [] if conf[ours].connection else [options.API_DATABASE_GROUP]
        settings = {
            name: options.inherited(conf, name, ours, *novas) for name in conf[ours]
        }
        if options.given(conf, 'max_pool_size', ours, *novas) is None:
            # One that the pool cannot keep is opened anew for each transaction.
            settings['max_pool_size'] = max(settings['max_pool_size'], threads)
        url = settings.pop('connection') or conf.api_database.connection
        if not url:
            raise cfg.RequiredOptError(
                'connection', cfg.OptGroup(options.DATABASE_GROUP)
            )
        timeout = settings.pop('timeout')
        return cls(url, None if no_timeout else timeout, is_quiet=is_quiet, **settings)

    @property
    def engine(self) -> sa.Engine:
        if self._get_shared_engine:
            return self._get_shared_engine()
        return self._connections.facade.writer.get_engine()

    @property
    def _connections(self) -> _Connections:
        # A fork copies the locks that other threads hold, and none would release them.
        if self._last_connections.process_id != os.getpid():
            self._last_connections = _Connections(self._settings)
        return self._last_connections

    def use_engine(self, get_engine: Callable[[], sa.Engine]) -> None:
        """Share another's connections to the same database."""
        self._get_shared_engine = get_engine

    @contextlib.contextmanager
    def transaction(self, passing: _Errors = ()) -> Iterator[sa.Connection]:
        """Turn any database error into Unavailable, but for those in ``passing``."""
        is_quiet = self._is_quiet
        measured = (
            contextlib.nullcontext() if is_quiet else metrics.call('tag-database')
        )
        try:
            with measured, unavailable_on_failure(NAME, passing, is_quiet):
                if not self._connections.is_reachable:
                    self._connect_alone()
                with self.engine.begin() as connection:
                    yield connection
        except errors.Unavailable as error:
            if isinstance(error.__cause__, db_exception.DBConnectionError):
                self._connections.is_reachable = False
            raise

    def write(self, work: Callable[[sa.Connection], T]) -> T:
        """Run ``work`` in a transaction, and again if that is a deadlock's victim."""
        with unavailable_on_failure(NAME):
            return cast(T, self._attempt(work))

    @tenacity.retry(
        # InnoDB's gap locks and Galera's certification can pick any writer.
        retry=tenacity.retry_if_exception_type(db_exception.DBDeadlock),
        wait=tenacity.wait_random_exponential(multiplier=0.01, max=0.5),
        stop=tenacity.stop_after_delay(10),
        reraise=True,
    )
    def _attempt(self, work: Callable[[sa.Connection], Any]) -> Any:
        is_committing = False
        try:
            with self.transaction(passing=db_exception.DBDeadlock) as connection:
                result = work(connection)
                is_committing = True
        except errors.Unavailable as error:
            if is_committing:
                raise errors.CommitUnconfirmed(NAME) from error.__cause__
            raise
        return result

    def _connect_alone(self) -> None:
        """Let one thread wait on a database that hangs: nova-api needs the others."""
        connections = self._connections
        is_first_attempt = connections.is_reachable is None
        if not connections.probe.acquire(
            timeout=self._timeout if is_first_attempt else 0
        ):
            raise errors.Unavailable(NAME)
        try:
            with self.engine.connect():
                connections.is_reachable = True
        finally:
            connections.is_reachable = bool(connections.is_reachable)
            connections.probe.release()

    def migrate(self, revision: str = 'head') -> None:
        config = _alembic_config()
        with self.engine.begin() as connection:
            config.attributes['connection'] = connection
            command.upgrade(config, revision)

    def revision(self) -> str | None:
        """Return the schema's revision, or None if it was never created."""
        with self.transaction() as connection:
            context = migration.MigrationContext.configure(
                connection, opts={'version_table': db_migrations.VERSION_TABLE}
            )
            return context.get_current_revision()

    def revisions(self) -> tuple[str | None, str | None]:
        """Return the schema's revision, and the one that this code needs."""
        scripts = script.ScriptDirectory.from_config(_alembic_config())
        return self.revision(), scripts.get_current_head()


@contextlib.contextmanager
def unavailable_on_failure(
    what: str, passing: _Errors = (), is_quiet: bool = False
) -> Iterator[None]:
    try:
        yield
    except passing:
        raise
    except (db_exception.DBError, sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        # The driver's own error, without the statement and users' text in it.
        cause = getattr(error, 'inner_exception', None) or error
        if not is_quiet:
            LOG.error('%s failed: %r', what, getattr(cause, 'orig', cause))
        raise errors.Unavailable(what) from error


def _allow_long_texts(engine: sa.Engine) -> None:
    """MySQL's default, 1 KiB, is too little for one resource's tags."""

    def on_connect(connection: Any, record: Any) -> None:
        with contextlib.closing(connection.cursor()) as cursor:
            cursor.execute(f'SET SESSION group_concat_max_len = {2**24}')

    if engine.name in schema.MYSQL_DIALECTS:
        sa.event.listen(engine, 'connect', on_connect)


def _wait_for_galera(engine: sa.Engine) -> None:
    """Or a read on one node could miss a policy that was stored on another."""

    def on_connect(connection: Any, record: Any) -> None:
        with contextlib.closing(connection.cursor()) as cursor:
            if cursor.execute("SHOW VARIABLES LIKE 'wsrep_sync_wait'"):
                cursor.execute('SET SESSION wsrep_sync_wait = @@wsrep_sync_wait | 1')

    if engine.name in schema.MYSQL_DIALECTS:
        sa.event.listen(engine, 'connect', on_connect)


def _timeouts(url: sa.URL, seconds: int) -> dict[str, str]:
    if url.get_backend_name() == 'postgresql':
        return {
            'connect_timeout': str(seconds),
            'tcp_user_timeout': str(1000 * seconds),
            'options': f'-c statement_timeout={seconds}s',
        }
    # Each server reads only the comment that is meant for it, and so ends a slow
    # statement itself. The driver gives up later, and only on a server that hangs.
    limits = (
        f'SET /*M!100102 max_statement_time = {seconds}, */ '
        f'/*!50708 max_execution_time = {1000 * seconds}, */ '
        f'innodb_lock_wait_timeout = {seconds}'
    )
    return {
        'init_command': limits,
        'connect_timeout': str(seconds),
        'read_timeout': str(seconds + 2),
        'write_timeout': str(seconds),
    }


def _alembic_config() -> alembic_config.Config:
    config = alembic_config.Config()
    config.set_main_option('script_location', 'db_migrations:.')
    return config
