"""``nova-tags-manage``: the operator's tasks. It reads nova.conf."""

import sys
from typing import Any

import sqlalchemy as sa
from alembic import util as alembic_util
from oslo_config import cfg
from oslo_db import exception as db_exception

from nova_tags import conf as options
from nova_tags.store import database


def sync_database(conf: cfg.ConfigOpts) -> None:
    database.Database.from_config(conf).migrate()
    print('The tag database is up to date.')


def _add_commands(commands: Any) -> None:
    db = commands.add_parser('db', help='manage the tag database')
    db_commands = db.add_subparsers(dest='db_command', required=True)
    sync = db_commands.add_parser('sync', help='create or upgrade its tables')
    sync.set_defaults(run=sync_database)


def main() -> None:
    conf = cfg.ConfigOpts()
    options.register(conf)
    conf.register_opt(cfg.StrOpt('connection', secret=True), 'api_database')
    conf.register_cli_opt(cfg.SubCommandOpt('command', handler=_add_commands))
    try:
        conf(sys.argv[1:], project='nova', prog='nova-tags-manage')
        conf.command.run(conf)
    except (
        cfg.Error,
        db_exception.DBError,
        sa.exc.SQLAlchemyError,
        alembic_util.CommandError,
    ) as error:
        sys.exit(f'nova-tags-manage: {error}')
