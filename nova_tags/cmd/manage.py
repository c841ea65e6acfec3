"""``nova-tags-manage``: the operator's tasks.

``install``, ``uninstall`` and ``db sync`` run without Nova, so a job imports it late.
"""

import contextlib
import functools
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import util as alembic_util
from keystoneauth1 import exceptions as keystone_exceptions
from oslo_config import cfg
from oslo_db import exception as db_exception

from nova_tags import conf as options
from nova_tags import jobs
from nova_tags.jobs import runner
from nova_tags.jobs.base import Job
from nova_tags.maintenance import cinder_paste, installing, paste
from nova_tags.model import errors
from nova_tags.store import database


def install(conf: cfg.ConfigOpts) -> None:
    if _is_cinders(conf.command.paste_file):
        _edit_paste_file(conf, cinder_paste.install, 'Restart cinder-api.')
        return
    next_step = 'Run "nova-tags-manage db sync", and restart nova-api.'
    _edit_paste_file(conf, installing.install, next_step)


def uninstall(conf: cfg.ConfigOpts) -> None:
    if _is_cinders(conf.command.paste_file):
        _edit_paste_file(conf, cinder_paste.uninstall, 'Restart cinder-api.')
        return
    _edit_paste_file(conf, installing.uninstall, 'Restart nova-api.')
    if 'ec2_tags_database' in paste.read(conf.command.paste_file):
        print('The healthcheck backend ec2_tags_database stays: remove it by hand.')


def _is_cinders(path: Path) -> bool:
    # A file that cannot be read is refused, with the cause, as it is edited.
    with contextlib.suppress(paste.PasteError):
        return cinder_paste.is_cinders(paste.PasteFile(paste.read(path)))
    return False


def _edit_paste_file(
    conf: cfg.ConfigOpts, change: Callable[[str], str], next_step: str
) -> None:
    path = conf.command.paste_file
    diff = installing.edit(path, change, conf.command.dry_run)
    if not diff:
        print(f'{path} needs no change.')
    elif conf.command.dry_run:
        print(f'{diff}\nWould change {path}.')
    else:
        print(f'{diff}\nChanged {path}. {next_step}')


def sync_database(conf: cfg.ConfigOpts) -> None:
    database.Database.from_config(conf, no_timeout=True).migrate()
    print('The tag database is up to date.')


def run_job(job: Job, conf: cfg.ConfigOpts) -> None:
    # Importing Nova raises deprecation warnings that an operator cannot act on.
    warnings.simplefilter('ignore')
    from nova_tags.service import wiring

    service = wiring.for_command(conf.config_file, conf.config_dir)
    runner.run_now(service, job, conf.command, conf.command.dry_run, print)


def _add_commands(commands: Any) -> None:
    db = commands.add_parser('db', help='manage the tag database')
    db_commands = db.add_subparsers(dest='db_command', required=True)
    sync = db_commands.add_parser('sync', help='create or upgrade its tables')
    sync.set_defaults(run=sync_database)

    def add_command(name: str, run: Any, description: str) -> Any:
        parser = commands.add_parser(name, help=description)
        parser.add_argument(
            '--dry-run', action='store_true', help='only say what it would do'
        )
        parser.set_defaults(run=run)
        return parser

    for parser in (
        add_command(
            'install', install, "add nova-tags to Nova's or Cinder's api-paste.ini"
        ),
        add_command('uninstall', uninstall, 'take nova-tags out of such a file'),
    ):
        parser.add_argument('paste_file', type=Path, metavar='PASTE_FILE')
    for job in jobs.JOBS.values():
        job.add_arguments(
            add_command(job.name, functools.partial(run_job, job), job.help)
        )


def main() -> None:
    conf = options.outside_nova()
    conf.register_cli_opt(cfg.SubCommandOpt('command', handler=_add_commands))
    # install and uninstall must work even if nova.conf is unreadable or invalid.
    command = sys.argv[1] if len(sys.argv) > 1 else None
    # None has oslo.config search the usual places.
    default_paths: list[str] | None = (
        [] if command in ('install', 'uninstall') else None
    )
    try:
        conf(
            sys.argv[1:],
            project='nova',
            prog='nova-tags-manage',
            default_config_files=default_paths,
            default_config_dirs=default_paths,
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
