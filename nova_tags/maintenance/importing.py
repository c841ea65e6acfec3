"""Brings tags in from elsewhere. What is already here always wins."""

import collections
import dataclasses
from collections.abc import Iterable, Mapping

import sqlalchemy as sa
import tqdm

from nova_tags.backends import nova
from nova_tags.model import errors, history, ids, paging, patterns, rules
from nova_tags.model.records import Holder, Tags
from nova_tags.resources import neutron, types
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import Service
from nova_tags.service.judge import Author, Judge

BATCH_SIZE = 200

_ITEMS = sa.table('items', sa.column('id'), sa.column('os_id'))
_TAGS = sa.table('tags', *map(sa.column, ('project_id', 'item_id', 'key', 'value')))


@dataclasses.dataclass
class Report:
    imported: int = 0
    present: int = 0
    aliases: int = 0
    skipped: list[str] = dataclasses.field(default_factory=list)

    def skip(self, resource: str, key: str | None, reason: object) -> None:
        what = resource if key is None else f'{resource} {errors.quoted(key)}'
        self.skipped.append(f'{what}: {reason}')


def from_ec2_api(service: Service, url: str, dry_run: bool) -> Report:
    with sa.create_engine(url).connect() as source:
        items = {row[0]: row[1] for row in source.execute(sa.select(_ITEMS))}
        rows = source.execute(
            sa.select(_TAGS).order_by(_TAGS.c.item_id, _TAGS.c.key)
        ).all()

    report = Report()
    found: dict[Holder, Tags] = collections.defaultdict(dict)
    for project_id, item_id, key, value in rows:
        kind = _type_of(item_id)
        if kind is None:
            report.skip(item_id, key, 'nova-tags has no such type of resource')
        elif not (uuid := _uuid(items.get(item_id))):
            report.skip(item_id, key, 'ec2-api knows of no OpenStack resource for it')
        else:
            found[Holder(project_id, kind, uuid)][key] = value or ''
    _merge(service, found, report, dry_run)

    store = service.aliases
    aliases = {k: uuid for k, v in items.items() if _type_of(k) and (uuid := _uuid(v))}
    known = store.find(aliases)
    for ec2_id, uuid in known.items():
        if aliases.pop(ec2_id) != uuid:
            report.skip(ec2_id, None, f'it is already an alias of {uuid}')
    report.aliases = len(aliases)
    if not dry_run:
        for batch in paging.batches(aliases.items(), BATCH_SIZE):
            store.add(dict(batch))
    return report


def from_metadata(
    service: Service, keys: Iterable[str], project_id: str | None, dry_run: bool
) -> Report:
    wanted = patterns.AnyOf(keys)
    server, item = nova.instances.c, nova.instance_metadata.c
    query = (
        sa.select(server.project_id, server.uuid, item.key, item.value)
        .join(nova.instance_metadata, item.instance_uuid == server.uuid)
        .where(server.deleted == 0, item.deleted == 0)
        .where(sa.true() if wanted.wild else item.key.in_(wanted.exact))
        .where(server.project_id == project_id if project_id else sa.true())
        .order_by(server.uuid, item.key)
    )
    found: dict[Holder, Tags] = collections.defaultdict(dict)
    for project, uuid, key, value in nova.query_cells(
        dict.fromkeys(nova.cell_ids(), query)
    ):
        if wanted.matches(key):
            found[Holder(project, INSTANCE.name, uuid)][key] = value or ''
    report = Report()
    _merge(service, found, report, dry_run)
    return report


def from_names(service: Service, project_id: str | None, dry_run: bool) -> Report:
    server = nova.instances.c
    query = (
        sa.select(server.project_id, server.uuid, server.display_name)
        .where(server.deleted == 0, server.display_name != '')
        .where(server.project_id == project_id if project_id else sa.true())
    )
    found = {
        Holder(project, INSTANCE.name, uuid): {rules.NAME_KEY: name}
        for project, uuid, name in nova.query_cells(
            dict.fromkeys(nova.cell_ids(), query)
        )
    }
    report = Report()
    _merge(service, found, report, dry_run)
    return report


def _type_of(ec2_id: str) -> str | None:
    found = types.BY_PREFIX.get(ec2_id.partition('-')[0])
    # ec2-api's VPCs are Neutron routers, where ours are networks.
    return found.name if found and found is not neutron.VPC else None


def _uuid(text: str | None) -> str | None:
    parsed = ids.parse(text or '')
    return parsed.stem if parsed and parsed.prefix is None else None


def _merge(
    service: Service, found: Mapping[Holder, Tags], report: Report, dry_run: bool
) -> None:
    author = Author(nova.admin_context(), history.IMPORT)
    write = service.writer.preview if dry_run else service.writer.write

    # A plan may run more than once, so the last word on each resource counts.
    outcomes: dict[Holder, Report] = {}

    def plan(judge: Judge, holder: Holder, held: Tags) -> rules.Edit:
        outcomes[holder] = Report()
        return _admissible(judge, holder, held, found[holder], outcomes[holder])

    with tqdm.tqdm(total=len(found), unit=' resources', disable=None) as bar:
        for batch in paging.batches(found, BATCH_SIZE):
            for change in write(author, batch, plan).changes:
                outcome = outcomes.pop(change.holder)
                report.imported += outcome.imported
                report.present += outcome.present
                report.skipped += outcome.skipped
            service.writer.flush()
            bar.update(len(batch))


def _admissible(
    judge: Judge, holder: Holder, held: Tags, incoming: Tags, report: Report
) -> rules.Edit:
    """Return an edit of the tags that the writer will take; report the others."""
    added = {}
    for key, value in incoming.items():
        if held.get(key) == value:
            report.present += 1
            continue
        try:
            if key in held:
                raise errors.Conflict('it already has another value')
            held = judge.admit(holder, held, rules.Edit({key: value}))
            added[key] = value
        except errors.TagError as error:
            report.skip(f'{holder.resource_type} {holder.resource_id}', key, error)
    report.imported += len(added)
    return rules.Edit(added)
