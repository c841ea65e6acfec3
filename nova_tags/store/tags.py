"""Reading and writing tag rows."""

import collections
import datetime
import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import sqlalchemy as sa

from nova_tags.model import filters, paging, times, work
from nova_tags.model.history import Origin
from nova_tags.model.records import Change, Holder, Tag, Tags, flattened
from nova_tags.model.regions import RegionMark
from nova_tags.store import database, history, packing, resources, schema, sql

# The last step of a write. If it raises, the write is rolled back.
BeforeCommit = Callable[[sa.Connection], None]

_TAG = schema.tags.c
_PRIMARY_KEY = list(schema.tags.primary_key)
# More cost a planner more than they save.
_MAX_SUBQUERIES = 3

_TAGS_OF = (
    packing.QUERY.where(_TAG.project_id.in_(sa.bindparam('projects', expanding=True)))
    .where(_TAG.resource_type == sa.bindparam('type'))
    .where(_TAG.resource_id.in_(sa.bindparam('ids', expanding=True)))
)
_REMOVAL = (
    schema.tags.delete()
    .where(_TAG.project_id == sa.bindparam('project'))
    .where(_TAG.resource_type == sa.bindparam('type'))
    .where(_TAG.resource_id.in_(sa.bindparam('ids', expanding=True)))
    .where(_TAG.tag_key.in_(sa.bindparam('keys', expanding=True)))
)


class TagStore:
    """Wherever ``project_id`` may be None, that means every project."""

    def __init__(
        self, db: database.Database, region: resources.OwnRegion = RegionMark
    ) -> None:
        self._db = db
        self._region = region

    def ping(self) -> None:
        with self._db.transaction() as connection:
            for table in schema.metadata.tables.values():
                connection.execute(sa.select(table).limit(1))

    def tags_of(self, holders: Collection[Holder]) -> dict[Holder, Tags]:
        with self._db.transaction() as connection:
            return _read(connection, holders)

    def scan(
        self,
        project_id: str | None,
        resource_types: Collection[str],
        stems: Collection[str] | None,
        conditions: Sequence[filters.TagCondition],
        after: Sequence[str] | None,
        batch_size: int,
    ) -> Iterator[list[Tag]]:
        """Yield what ``scan_holders`` does, tag by tag."""
        for batch in self.scan_holders(
            project_id, resource_types, stems, conditions, after, batch_size
        ):
            yield list(flattened(batch.items()))

    def scan_holders(
        self,
        project_id: str | None,
        resource_types: Collection[str],
        stems: Collection[str] | None,
        conditions: Sequence[filters.TagCondition],
        after: Sequence[str] | None,
        batch_size: int,
    ) -> Iterator[dict[Holder, Tags]]:
        """Yield the tags that meet every condition, in a stable order.

        They start ``after`` a tag's position, and come in batches of holders.
        """
        first = 0 if project_id is None else 1
        query = (
            packing.QUERY.where(_in_project(project_id))
            .where(_TAG.resource_type.in_(resource_types))
            .where(*map(_may_meet, conditions))
            .order_by(*packing.HOLDER[first:])
        )
        if stems is not None:
            query = query.where(sql.starts_with_any(_TAG.resource_id, stems))
        while True:
            page = query.limit(batch_size)
            if after:
                order = _PRIMARY_KEY[first : len(after)]
                page = page.where(sql.follows(order, after[first:]))
            with self._db.transaction() as connection:
                rows = connection.execute(page).all()
            held = dict(itertools.starmap(packing.unpack, rows))
            yield dict(_narrowed(held, conditions)) if conditions else held
            if len(rows) < batch_size:
                return
            after, batch_size = next(reversed(held)), _grown(batch_size, sql.BATCH_SIZE)

    def matching(
        self,
        project_id: str | None,
        resource_type: str,
        conditions: Sequence[filters.TagCondition],
        after: str = '',
        batch_size: int = 5000,
    ) -> Iterator[str]:
        """Yield, in order, the resources with a tag that meets each condition."""
        scope = _in_project(project_id), _TAG.resource_type == resource_type
        leader, *others = sorted(conditions, key=_vagueness)[:_MAX_SUBQUERIES]
        query = sa.select(_TAG.resource_id).where(*scope, _may_meet(leader))
        for other in others:
            theirs = sa.select(_TAG.resource_id).where(*scope, _may_meet(other))
            query = query.where(_TAG.resource_id.in_(theirs.correlate(None)))
        query = query.distinct().order_by(_TAG.resource_id)
        unsure = [c for c in conditions if c.is_wild or c not in (leader, *others)]
        while True:
            with self._db.transaction() as connection:
                page = query.where(_TAG.resource_id > after).limit(batch_size)
                candidates = found = list(connection.scalars(page))
            for condition in unsure:
                found = _meeting(self._db, scope, condition, found)
            yield from found
            if len(candidates) < batch_size:
                return
            after, batch_size = candidates[-1], _grown(batch_size)

    def update(
        self,
        holders: Collection[Holder],
        edit: Callable[[Holder, Tags], Tags],
        origin: Origin,
        before_commit: Sequence[BeforeCommit] = (),
    ) -> tuple[list[Change], datetime.datetime]:
        """Give every holder the tags that ``edit`` returns; or, if it raises, none.

        Return the changes, and the time under which the history has them.
        """
        if not holders:
            return [], times.now()
        # One order for all writers keeps them from deadlocking.
        ordered, region = sorted(set(holders)), self._region()

        def transact(
            connection: sa.Connection,
        ) -> tuple[list[Change], datetime.datetime]:
            # First, so that the snapshot and the time are taken under the locks.
            resources.lock(connection, ordered, region)
            changes = [
                Change(holder, tags, edit(holder, tags))
                for holder, tags in _read(connection, ordered).items()
            ]
            changed_at = sql.now(connection)
            _write(connection, changes)
            history.record(connection, changes, changed_at, origin)
            for step in before_commit:
                step(connection)
            return changes, changed_at

        return self._db.write(transact)


def _read(connection: sa.Connection, holders: Iterable[Holder]) -> dict[Holder, Tags]:
    found: dict[Holder, Tags] = {holder: {} for holder in holders}
    by_type = collections.defaultdict(list)
    for holder in found:
        by_type[holder.resource_type].append(holder)
    for resource_type, group in by_type.items():
        for batch in paging.batches(group, sql.BATCH_SIZE):
            projects, _, uuids = (sorted({*each}) for each in zip(*batch, strict=True))
            wanted = {'projects': projects, 'type': resource_type, 'ids': uuids}
            rows = connection.execute(_TAGS_OF, wanted)
            for holder, tags in itertools.starmap(packing.unpack, rows):
                # Another of the projects may have tags on what is shared with it.
                if holder in found:
                    found[holder] = tags
    return found


def _narrowed(
    held: dict[Holder, Tags], conditions: Sequence[filters.TagCondition]
) -> Iterator[tuple[Holder, Tags]]:
    for holder, tags in work.paced(held.items()):
        for each in conditions:
            tags = {k: v for k, v in tags.items() if each.matches(k, v)}
        if tags:
            yield holder, tags


def _grown(batch_size: int, most: int = 1000) -> int:
    # A small page that one batch did not fill is skipping many rows.
    return max(batch_size, min(2 * batch_size, most))


def _meeting(
    db: database.Database,
    scope: Iterable[sa.ColumnElement[bool]],
    condition: filters.TagCondition,
    resource_ids: Sequence[str],
) -> list[str]:
    query = sa.select(_TAG.resource_id, _TAG.tag_key, _TAG.tag_value).where(
        *scope, _may_meet(condition)
    )
    met: set[str] = set()
    for batch in paging.batches(resource_ids, sql.BATCH_SIZE):
        with db.transaction() as connection:
            rows = connection.execute(query.where(_TAG.resource_id.in_(batch))).all()
        met.update(row[0] for row in work.paced(rows) if condition.matches(*row[1:]))
    return [each for each in resource_ids if each in met]


def _write(connection: sa.Connection, changes: Iterable[Change]) -> None:
    groups = collections.defaultdict(list)
    for change in changes:
        if change.before != change.after:
            groups[change.holder[:2]].append(change)
    for (project_id, resource_type), group in groups.items():
        for batch in paging.batches(group, sql.BATCH_SIZE):
            # One statement for them all: drivers send a DELETE for each row singly.
            # Where one of these keys was to stay, it is put back.
            removed = {key for _, old, new in batch for key in old.keys() - new.keys()}
            if removed:
                uuids = [each.holder.resource_id for each in batch]
                wanted = {'project': project_id, 'type': resource_type, 'ids': uuids}
                connection.execute(_REMOVAL, {**wanted, 'keys': sorted(removed)})
            rows = [
                {**holder._asdict(), 'tag_key': key, 'tag_value': value}
                for holder, old, new in batch
                for key, value in new.items()
                if key in removed or old.get(key) != value
            ]
            if rows:
                connection.execute(_setting_upsert(connection.dialect.name), rows)


@functools.cache
def _setting_upsert(dialect_name: str) -> sa.Insert:
    return sql.upsert(dialect_name, schema.tags, 'tag_value')


def _in_project(project_id: str | None) -> sa.ColumnElement[bool]:
    return sa.true() if project_id is None else _TAG.project_id == project_id


def _may_meet(condition: filters.TagCondition) -> sa.ColumnElement[bool]:
    return sa.and_(
        sql.may_match(_TAG.tag_key, condition.keys),
        sql.may_match(_TAG.tag_value, condition.values),
    )


def _vagueness(condition: filters.TagCondition) -> int:
    return sum(
        2 if part is None else bool(part.wild)
        for part in (condition.keys, condition.values)
    )
