"""``nova-tags-manage``: the operator's tasks.

``install``, ``uninstall`` and ``db sync`` run without Nova, so a job imports it late.
"""

import functools
import sys
import warnings
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import util as alembic_util
from keystoneauth1 import exceptions as keystone_exceptions
from oslo_config import cfg
from oslo_db import exception as db_exception

from nova_tags import conf as options
from nova_tags import jobs
from nova_tags.jobs.base import Job, Run
from nova_tags.maintenance import installing, paste
from nova_tags.model import errors
from nova_tags.store import database


def install(conf: cfg.ConfigOpts) -> None:
    given = conf.command
    difference = installing.edit(given.paste_file, installing.install, given.dry_run)
    _print_edit(conf, difference, 'Run "nova-tags-manage db sync", and restart')


def uninstall(conf: cfg.ConfigOpts) -> None:
    given = conf.command
    difference = installing.edit(given.paste_file, installing.uninstall, given.dry_run)
    _print_edit(conf, difference, 'Restart')
    if 'ec2_tags_database' in paste.read(given.paste_file):
        print('The healthcheck backend ec2_tags_database stays: remove it by hand.')


def _print_edit(conf: cfg.ConfigOpts, difference: str, next_step: str) -> None:
    path = conf.command.paste_file
    if not difference:
        print(f'{path} needs no change.')
    elif conf.command.dry_run:
        print(f'{difference}\nWould change {path}.')
    else:
        print(f'{difference}\nChanged {path}. {next_step} nova-api.')


def sync_database(conf: cfg.ConfigOpts) -> None:
    database.Database.from_config(conf, no_timeout=True).migrate()
    print('The tag database is up to date.')


def run_job(job: Job, conf: cfg.ConfigOpts) -> None:
    # Nova's libraries have much to say, to their developers, as they are imported.
    warnings.simplefilter('ignore')
    from nova_tags.service import wiring

    service = wiring.for_command(conf.config_file, conf.config_dir)
    job.run(Run(service, conf.command, conf.command.dry_run, report=print))


def _add_commands(commands: Any) -> None:
    db = commands.add_parser('db', help='manage the tag database')
    db_commands = db.add_subparsers(dest='db_command', required=True)
    sync = db_commands.add_parser('sync', help='create or upgrade its tables')
    sync.set_defaults(run=sync_database)

    def add(name: str, run: Any, description: str) -> Any:
        parser = commands.add_parser(name, help=description)
        parser.add_argument(
            '--dry-run', action='store_true', help='only say what it would do'
        )
        parser.set_defaults(run=run)
        return parser

    for parser in (
        add('install', install, "add nova-tags to Nova's api-paste.ini"),
        add('uninstall', uninstall, "take nova-tags out of Nova's api-paste.ini"),
    ):
        parser.add_argument('paste_file', type=Path, metavar='PASTE_FILE')
    for job in jobs.JOBS.values():
        job.add_arguments(add(job.name, functools.partial(run_job, job), job.help))


def main() -> None:
    conf = options.outside_nova()
    conf.register_cli_opt(cfg.SubCommandOpt('command', handler=_add_commands))
    # These two must work also where nova.conf is unreadable, or not yet valid.
    stands_alone = sys.argv[1:2] in (['install'], ['uninstall'])
    search: list[str] | None = [] if stands_alone else None
    try:
        conf(
            sys.argv[1:],
            project='nova',
            prog='nova-tags-manage',
            default_config_files=search,
            default_config_dirs=search,
        )
        conf.command.run(conf)
    except (
        cfg.Error,
        errors.TagError,
        db_exception.DBError,
        sa.exc.SQLAlchemyError,
        alembic_util.CommandError,
        keystone_exceptions.ClientException,
    ) as error:
        sys.exit(f'nova-tags-manage: {error}')
