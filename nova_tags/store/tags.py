"""Reading and writing tag rows."""

import collections
import datetime
import functools
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

import sqlalchemy as sa

from nova_tags.model import filters, paging, patterns, request_budget, times
from nova_tags.model.history import Origin
from nova_tags.model.records import Change, Names, ResourceKey, Tags
from nova_tags.model.regions import RegionMark
from nova_tags.store import database, history, packing, resources, schema, sql

# The last step of a write. If it raises, the write is rolled back.
BeforeCommit = Callable[[sa.Connection], None]

_TAG = schema.tags.c
_PRIMARY_KEY = list(schema.tags.primary_key)
# More cost a planner more than they save.
_MAX_SUBQUERIES = 3
_MAX_IDS_LISTED = 5000
_SCAN_SIZE = 10_000
# The tags that one page examines, if no index serves its filters.
WINDOW_SIZE = 10_000
_EXAMPLES_AT_ONCE = paging.MAX_PAGE_SIZE + 1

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

    def tags_of(
        self, resource_keys: Collection[ResourceKey]
    ) -> dict[ResourceKey, Tags]:
        with self._db.transaction() as connection:
            return _read(connection, resource_keys)

    def scan(
        self,
        project_id: str | None,
        resource_types: Collection[str],
        uuid_prefixes: Collection[str] | None,
        conditions: Sequence[filters.TagCondition],
        after: Sequence[str] | None,
        batch_size: int,
        until: Sequence[str] | None = None,
    ) -> Iterator[dict[ResourceKey, Tags]]:
        """Yield the tags that meet every condition, in a stable order.

        They start ``after`` one tag's position, end at the position ``until``, and
        come in batches of resources.
        """
        first = 0 if project_id is None else 1
        query = (
            packing.QUERY.where(_in_project(project_id))
            .where(_TAG.resource_type.in_(resource_types))
            .where(*map(_may_match, conditions))
            .order_by(*packing.RESOURCE_KEY[first:])
        )
        if uuid_prefixes is not None:
            query = query.where(sql.starts_with_any(_TAG.resource_id, uuid_prefixes))
        if until:
            query = query.where(~self._follows(project_id, resource_types, until))
        while True:
            page = query.limit(batch_size)
            if after:
                page = page.where(self._follows(project_id, resource_types, after))
            with self._db.transaction() as connection:
                rows = connection.execute(page).all()
            by_resource = dict(itertools.starmap(packing.unpack, rows))
            yield dict(_narrow(by_resource, conditions)) if conditions else by_resource
            if len(rows) < batch_size:
                return
            after, batch_size = (
                next(reversed(by_resource)),
                _next_batch_size(batch_size, paging.BATCH_SIZE),
            )

    def window_end(
        self,
        project_id: str | None,
        resource_types: Collection[str],
        after: Sequence[str] | None,
    ) -> list[str] | None:
        """Return the position ``WINDOW_SIZE`` tags further on, if there are so many."""
        query = (
            sa.select(*_PRIMARY_KEY)
            .where(_in_project(project_id), _TAG.resource_type.in_(resource_types))
            .order_by(*_PRIMARY_KEY)
            .offset(WINDOW_SIZE - 1)
            .limit(1)
        )
        if after:
            query = query.where(self._follows(project_id, resource_types, after))
        with self._db.transaction() as connection:
            row = connection.execute(query).first()
        return list(row) if row else None

    def _follows(
        self,
        project_id: str | None,
        resource_types: Collection[str],
        position: Sequence[str],
    ) -> sa.ColumnElement[bool]:
        # Planners seek to a position only if its fixed columns are left out.
        _, type_at_position, *_ = position
        if project_id is None:
            fixed = 0
        else:
            fixed = 2 if set(resource_types) == {type_at_position} else 1
        columns = _PRIMARY_KEY[fixed : len(position)]
        return sql.follows(self._db.engine.name, columns, position[fixed:])

    def with_keys(
        self, project_id: str | None, type_names: Collection[str], keys: Collection[str]
    ) -> Iterator[tuple[ResourceKey, Tags]]:
        """Yield just the tags with these keys, of every resource that has any.

        Until they are purged, most may be of deleted resources.
        """
        wanted = filters.TagCondition(patterns.AnyOf(map(patterns.escape, keys)))
        for batch in self.scan(
            project_id, type_names, None, [wanted], None, _SCAN_SIZE
        ):
            yield from batch.items()

    def of_keys(
        self, resource_keys: Collection[ResourceKey], keys: Collection[str]
    ) -> dict[ResourceKey, Tags]:
        """Return at least these resources' tags with these keys, in one statement.

        The index by key has all that is needed, with each project's rows side by side.
        """
        project_ids = {resource.project_id for resource in resource_keys}
        query = packing.SINGLE_TAGS.where(
            _TAG.tag_key.in_(keys), _TAG.project_id.in_(project_ids)
        )
        query = sql.force_index(query, schema.tags, 'ec2_tags_by_key')
        if len(resource_keys) <= _MAX_IDS_LISTED:
            uuids = [resource.resource_id for resource in resource_keys]
            query = query.where(_TAG.resource_id.in_(uuids))
        found: dict[ResourceKey, Tags] = {}
        with self._db.transaction() as connection:
            texts = connection.scalars(query).all()
        for resource, key, value in map(packing.unpack_single, texts):
            found.setdefault(resource, {})[key] = value
        return found

    def examples(
        self, project_id: str, key: str | None, after: str | None
    ) -> Iterator[dict[str, ResourceKey]]:
        """Yield a key's values or, for None, the keys, each with one resource.

        They come in order, and in batches of a page.
        """
        text = _TAG.tag_key if key is None else _TAG.tag_value
        example = sa.func.min(_TAG.resource_type + ' ' + _TAG.resource_id)
        query = sa.select(text, example).where(_TAG.project_id == project_id)
        if key is not None:
            query = query.where(_TAG.tag_key == key)
        query = query.group_by(text).order_by(text).limit(_EXAMPLES_AT_ONCE)
        while True:
            page = query if after is None else query.where(text > after)
            with self._db.transaction() as connection:
                rows = connection.execute(page).all()
            yield {
                found: ResourceKey(project_id, *held_by.split(' '))
                for found, held_by in rows
            }
            if len(rows) < _EXAMPLES_AT_ONCE:
                return
            after, _ = rows[-1]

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
        leader, *others = sorted(conditions, key=_selectivity_rank)[:_MAX_SUBQUERIES]
        query = sa.select(_TAG.resource_id).where(*scope, _may_match(leader))
        for other in others:
            theirs = sa.select(_TAG.resource_id).where(*scope, _may_match(other))
            query = query.where(_TAG.resource_id.in_(theirs.correlate(None)))
        query = query.distinct().order_by(_TAG.resource_id)
        unsure = [
            condition
            for condition in conditions
            if condition.is_wild or condition not in (leader, *others)
        ]
        while True:
            with self._db.transaction() as connection:
                page = query.where(_TAG.resource_id > after).limit(batch_size)
                candidates = found = list(connection.scalars(page))
            for condition in unsure:
                found = _filter_by_condition(self._db, scope, condition, found)
            yield from found
            if len(candidates) < batch_size:
                return
            after, batch_size = candidates[-1], _next_batch_size(batch_size)

    def update(
        self,
        resource_keys: Collection[ResourceKey],
        edit: Callable[[ResourceKey, Tags], Tags],
        origin: Origin,
        before_commit: Sequence[BeforeCommit] = (),
        names: Names | None = None,
    ) -> tuple[list[Change], datetime.datetime]:
        """Give every resource the tags that ``edit`` returns; or, if it raises, none.

        Return the changes, and the time under which the history has them.
        """
        if not resource_keys:
            return [], times.now()
        # One order for all writers keeps them from deadlocking.
        ordered, region = sorted(set(resource_keys)), self._region()

        def transact(
            connection: sa.Connection,
        ) -> tuple[list[Change], datetime.datetime]:
            # First, so that the snapshot and the time are taken under the locks.
            resources.lock(connection, ordered, region)
            changes = [
                Change(resource_key, tags, edit(resource_key, tags))
                for resource_key, tags in _read(connection, ordered).items()
            ]
            changed_at = sql.now(connection)
            _write(connection, changes)
            history.record(connection, changes, changed_at, origin, names or {})
            for step in before_commit:
                step(connection)
            return changes, changed_at

        return self._db.write(transact)


def _read(
    connection: sa.Connection, resource_keys: Iterable[ResourceKey]
) -> dict[ResourceKey, Tags]:
    found: dict[ResourceKey, Tags] = {
        resource_key: {} for resource_key in resource_keys
    }
    by_type = collections.defaultdict(list)
    for resource_key in found:
        by_type[resource_key.resource_type].append(resource_key)
    for resource_type, group in by_type.items():
        for batch in paging.batches(group, paging.BATCH_SIZE):
            projects, _, uuids = (
                sorted({*column}) for column in zip(*batch, strict=True)
            )
            wanted = {'projects': projects, 'type': resource_type, 'ids': uuids}
            rows = connection.execute(_TAGS_OF, wanted)
            for resource_key, tags in itertools.starmap(packing.unpack, rows):
                # Another of the projects may have tags on what is shared with it.
                if resource_key in found:
                    found[resource_key] = tags
    return found


def _narrow(
    by_resource: dict[ResourceKey, Tags], conditions: Sequence[filters.TagCondition]
) -> Iterator[tuple[ResourceKey, Tags]]:
    for resource_key, tags in request_budget.throttled(by_resource.items()):
        for condition in conditions:
            tags = {
                key: value
                for key, value in tags.items()
                if condition.matches(key, value)
            }
        if tags:
            yield resource_key, tags


def _next_batch_size(batch_size: int, most: int = 1000) -> int:
    # A small page that one batch did not fill is skipping many rows.
    return max(batch_size, min(2 * batch_size, most))


def _filter_by_condition(
    db: database.Database,
    scope: Iterable[sa.ColumnElement[bool]],
    condition: filters.TagCondition,
    resource_ids: Sequence[str],
) -> list[str]:
    query = sa.select(_TAG.resource_id, _TAG.tag_key, _TAG.tag_value).where(
        *scope, _may_match(condition)
    )
    met: set[str] = set()
    for batch in paging.batches(resource_ids, paging.BATCH_SIZE):
        with db.transaction() as connection:
            rows = connection.execute(query.where(_TAG.resource_id.in_(batch))).all()
        for uuid, key, value in request_budget.throttled(rows):
            if condition.matches(key, value):
                met.add(uuid)
    return [uuid for uuid in resource_ids if uuid in met]


def _write(connection: sa.Connection, changes: Iterable[Change]) -> None:
    groups = collections.defaultdict(list)
    for change in changes:
        if change.before != change.after:
            project_id, resource_type, _ = change.resource_key
            groups[project_id, resource_type].append(change)
    for (project_id, resource_type), group in groups.items():
        for batch in paging.batches(group, paging.BATCH_SIZE):
            # One statement for them all: drivers send a DELETE for each row singly.
            # Where one of these keys was to stay, it is put back.
            removed = {key for _, old, new in batch for key in old.keys() - new.keys()}
            if removed:
                uuids = [change.resource_key.resource_id for change in batch]
                wanted = {'project': project_id, 'type': resource_type, 'ids': uuids}
                connection.execute(_REMOVAL, {**wanted, 'keys': sorted(removed)})
            rows = [
                {**resource_key._asdict(), 'tag_key': key, 'tag_value': value}
                for resource_key, old, new in batch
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


def _may_match(condition: filters.TagCondition) -> sa.ColumnElement[bool]:
    return sa.and_(
        sql.may_match(_TAG.tag_key, condition.keys),
        sql.may_match(_TAG.tag_value, condition.values),
    )


def _selectivity_rank(condition: filters.TagCondition) -> int:
    return sum(
        2 if part is None else bool(part.wild)
        for part in (condition.keys, condition.values)
    )
