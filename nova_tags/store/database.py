"""Connections to the tag database, and its migrations."""

import contextlib
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import command
from alembic import config as alembic_config
from oslo_config import cfg
from oslo_db import exception as db_exception
from oslo_db.sqlalchemy import enginefacade
from oslo_log import log

from nova_tags import conf as options
from nova_tags import errors

LOG = log.getLogger(__name__)


class Database:
    """Connects on first use, so that nova-api starts while the database is down."""

    def __init__(self, url: str, **engine_options: object) -> None:
        self._facade = enginefacade.transaction_context()
        self._facade.configure(connection=url, max_retries=0, **engine_options)

    @classmethod
    def from_config(cls, conf: cfg.ConfigOpts) -> 'Database':
        settings = dict(conf[options.DATABASE_GROUP])
        url = settings.pop('connection') or conf.api_database.connection
        if not url:
            raise cfg.RequiredOptError(
                'connection', cfg.OptGroup(options.DATABASE_GROUP)
            )
        return cls(url, **settings)

    @property
    def engine(self) -> sa.Engine:
        return self._facade.writer.get_engine()

    def migrate(self, revision: str = 'head') -> None:
        config = alembic_config.Config()
        config.set_main_option('script_location', 'db_migrations:.')
        with self.engine.begin() as connection:
            config.attributes['connection'] = connection
            command.upgrade(config, revision)


@contextlib.contextmanager
def unavailable_on_failure(what: str) -> Iterator[None]:
    try:
        yield
    except (db_exception.DBError, sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        # The driver's own error, without the statement and users' text in it.
        cause = getattr(error, 'inner_exception', None) or error
        LOG.error('%s failed: %r', what, getattr(cause, 'orig', cause))
        raise errors.Unavailable(what) from error
