"""Copies the tags from the retired ec2-api's database, and keeps its ids working."""

import argparse
import collections
from collections.abc import Mapping

import sqlalchemy as sa
from oslo_config import cfg
from oslo_db import options as db_options

from nova_tags.jobs import base, tag_import
from nova_tags.model import errors, ids, paging, resource_types
from nova_tags.model.records import ResourceKey, Tags

_ITEMS = sa.table('items', sa.column('id'), sa.column('os_id'))
_TAGS = sa.table('tags', *map(sa.column, ('project_id', 'item_id', 'key', 'value')))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--ec2api-config-file',
        action='append',
        required=True,
        metavar='FILE',
        help="ec2-api's configuration, which names its database (repeatable)",
    )


def import_ec2api(run: base.Run) -> None:
    url = _database_url(run.arguments.ec2api_config_file)
    with sa.create_engine(url).connect() as source:
        items = source.execute(sa.select(_ITEMS))
        uuids = {ec2_id: _uuid(os_id) for ec2_id, os_id in items}
        query = sa.select(_TAGS).order_by(_TAGS.c.item_id, _TAGS.c.key)
        rows = source.execute(query).all()

    outcome = tag_import.Outcome()
    tags: dict[ResourceKey, Tags] = collections.defaultdict(dict)
    for project_id, ec2_id, key, value in rows:
        if not (type_name := _type_of(ec2_id)):
            outcome.skip(ec2_id, key, 'nova-tags has no such type of resource')
        elif not (uuid := uuids.get(ec2_id)):
            outcome.skip(ec2_id, key, 'ec2-api knows of no OpenStack resource for it')
        else:
            tags[ResourceKey(project_id, type_name, uuid)][key] = value or ''
    outcome.add(tag_import.merge(run, tags))
    _import_aliases(run, uuids, outcome)
    tag_import.report(run, outcome)


def _import_aliases(
    run: base.Run, uuids: Mapping[str, str | None], outcome: tag_import.Outcome
) -> None:
    operator = run.service.operator
    new = {ec2_id: uuid for ec2_id, uuid in uuids.items() if uuid and _type_of(ec2_id)}
    for ec2_id, known_uuid in operator.aliases(new).items():
        if new.pop(ec2_id) != known_uuid:
            outcome.skip(ec2_id, None, f'it is already an alias of {known_uuid}')
    outcome.aliases = len(new)
    if not run.dry_run:
        for batch in paging.batches(new.items(), tag_import.BATCH_SIZE):
            operator.add_aliases(dict(batch))


def _database_url(files: list[str]) -> sa.URL:
    conf = cfg.ConfigOpts()
    conf.register_opts(db_options.database_opts, 'database')
    conf([], default_config_files=files, default_config_dirs=[], use_env=False)
    if not conf.database.connection:
        raise errors.InvalidInput(f'No [database] connection in {", ".join(files)}.')
    url = sa.make_url(conf.database.connection)
    return url.update_query_string(conf.database.connection_parameters or '')


def _type_of(ec2_id: str) -> str | None:
    found = resource_types.BY_PREFIX.get(ec2_id.partition('-')[0])
    # ec2-api's VPCs are Neutron routers, where ours are networks.
    return found.name if found and found.name != 'vpc' else None


def _uuid(text: str | None) -> str | None:
    parsed = ids.parse(text or '')
    return parsed.uuid_prefix if parsed and parsed.prefix is None else None


JOB = base.Job(
    'import-ec2api',
    "copy ec2-api's tags, and keep its ids",
    import_ec2api,
    add_arguments,
)
