"""``nova-tags-manage``: the operator's tasks.

``install``, ``uninstall`` and ``db sync`` run without Nova, so the others import late.
"""

import argparse
import collections
import datetime
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa
from alembic import util as alembic_util
from keystoneauth1 import exceptions as keystone_exceptions
from oslo_config import cfg
from oslo_db import exception as db_exception
from oslo_db import options as db_options

from nova_tags import conf as options
from nova_tags.maintenance import installing, paste
from nova_tags.model import errors, times
from nova_tags.store import database

if TYPE_CHECKING:
    from nova_tags.maintenance import importing
    from nova_tags.service import Service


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
    database.Database.from_config(conf, patient=True).migrate()
    print('The tag database is up to date.')


def purge(conf: cfg.ConfigOpts) -> None:
    service = _start_service(conf)
    from nova_tags.maintenance import purging

    given = conf.command
    findings = purging.find(service, given.batch_size, print, given.include_unmarked)
    gone = findings.gone
    if conf.command.dry_run:
        for each in gone:
            print(
                f'{each.resource_type} {each.resource_id} in project {each.project_id}'
            )
    else:
        purging.apply(service, findings, given.batch_size)
    counts = collections.Counter(each.resource_type for each in gone)
    details = ', '.join(f'{count} {name}' for name, count in sorted(counts.items()))
    done = 'Would remove' if conf.command.dry_run else 'Removed'
    print(f'{done} the tags of {len(gone)} resources{f" ({details})" if gone else ""}.')


def trim_history(conf: cfg.ConfigOpts) -> None:
    given = conf.command
    horizon = times.now() - datetime.timedelta(days=given.days)
    service = _start_service(conf)
    count = sum(service.history.trim(horizon, given.batch_size, given.dry_run))
    done = 'Would remove' if given.dry_run else 'Removed'
    print(f'{done} {count} changes from before {times.text(horizon)}.')


def import_ec2_api(conf: cfg.ConfigOpts) -> None:
    url = conf.command.url or _database_url(conf.command.ec2api_config_file)
    service = _start_service(conf)
    from nova_tags.maintenance import importing

    _print_report(conf, importing.from_ec2_api(service, url, conf.command.dry_run))


def _database_url(files: list[str]) -> str:
    theirs = cfg.ConfigOpts()
    theirs.register_opts(db_options.database_opts, 'database')
    theirs([], default_config_files=files, default_config_dirs=[], use_env=False)
    if not theirs.database.connection:
        raise errors.InvalidInput(f'No [database] connection in {", ".join(files)}.')
    url = sa.make_url(theirs.database.connection)
    url = url.update_query_string(theirs.database.connection_parameters or '')
    return url.render_as_string(hide_password=False)


def import_metadata(conf: cfg.ConfigOpts) -> None:
    service = _start_service(conf)
    from nova_tags.maintenance import importing

    given = conf.command
    _print_report(
        conf,
        importing.from_metadata(service, given.key, given.project_id, given.dry_run),
    )


def import_names(conf: cfg.ConfigOpts) -> None:
    service = _start_service(conf)
    from nova_tags.maintenance import importing

    given = conf.command
    _print_report(conf, importing.from_names(service, given.project_id, given.dry_run))


def _start_service(conf: cfg.ConfigOpts) -> 'Service':
    # Nova's libraries have much to say, to their developers, as they are imported.
    warnings.simplefilter('ignore')
    from nova_tags.backends import nova

    nova.configure(conf.config_file, conf.config_dir)
    from nova_tags.service import wiring

    return wiring.from_nova_conf(is_serving=False)


def _print_report(conf: cfg.ConfigOpts, report: 'importing.Report') -> None:
    for line in report.skipped:
        print(f'Skipped {line}')
    done = 'Would import' if conf.command.dry_run else 'Imported'
    print(
        f'{done} {report.imported} tags and {report.aliases} old ids; {report.present} '
        f'tags were there already, and {len(report.skipped)} were skipped.'
    )


def _batch_size(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 1000):
        raise argparse.ArgumentTypeError('must be a number from 1 to 1000')
    return int(text)


def _days(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 36_500):
        raise argparse.ArgumentTypeError('must be a number from 0 to 36500')
    return int(text)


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
    parser = add('purge', purge, 'remove the tags of deleted resources and projects')
    parser.add_argument(
        '--include-unmarked',
        action='store_true',
        help='take resources whose region is not recorded to be of this region',
    )
    trim = add('trim-history', trim_history, 'remove old records of tag changes')
    trim.add_argument(
        '--days', type=_days, required=True, metavar='N', help='how many days to keep'
    )
    for each in (parser, trim):
        each.add_argument('--batch-size', type=_batch_size, default=500, metavar='N')
    parser = add(
        'import-ec2api', import_ec2_api, "copy ec2-api's tags, and keep its ids"
    )
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        '--ec2api-config-file',
        action='append',
        metavar='FILE',
        help="ec2-api's configuration, which names its database (repeatable)",
    )
    source.add_argument(
        'url',
        nargs='?',
        metavar='URL',
        help="ec2-api's [database] connection; other users can see it in ps",
    )
    parser = add('import-metadata', import_metadata, "turn servers' metadata into tags")
    parser.add_argument(
        '--key',
        action='append',
        required=True,
        help='a key; takes * and ? (repeatable)',
    )
    names = add('import-names', import_names, "turn servers' names into Name tags")
    for each in (parser, names):
        each.add_argument(
            '--project-id', metavar='ID', help="only this project's servers"
        )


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
