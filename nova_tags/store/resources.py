"""The row that each resource has: writers lock it, and purging finds it."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence

import sqlalchemy as sa

from nova_tags.model.records import ResourceKey
from nova_tags.model.regions import RegionMark
from nova_tags.store import database, schema, sql

_TABLE = schema.resources

# Returns the mark of the region that this process serves.
OwnRegion = Callable[[], RegionMark]


def lock(
    connection: sa.Connection, resource_keys: Sequence[ResourceKey], region: RegionMark
) -> None:
    """Create or update the rows, which locks them until the transaction ends."""
    rows = [
        {**resource._asdict(), **region._asdict(), 'writes': 1}
        for resource in resource_keys
    ]
    connection.execute(_locking_upsert(connection.dialect.name), rows)


@functools.cache
def _locking_upsert(dialect_name: str) -> sa.Insert:
    writes = _TABLE.c.writes + sa.literal_column('1')
    return sql.upsert(dialect_name, _TABLE, *RegionMark._fields, writes=writes)


class ResourceStore:
    def __init__(self, db: database.Database, region: OwnRegion = RegionMark) -> None:
        self._db = db
        self._region = region

    def batches(self, batch_size: int) -> Iterator[dict[ResourceKey, RegionMark]]:
        """Yield everything whose tags or guest access were ever written."""
        order = list(_TABLE.primary_key)
        query = sa.select(*order, _TABLE.c.region_name, _TABLE.c.cell_uuid)
        page = query = query.order_by(*order).limit(batch_size)
        while True:
            with self._db.transaction() as connection:
                rows = connection.execute(page).all()
            if not rows:
                return
            marks = {
                ResourceKey(project_id, type_name, uuid): RegionMark(*mark)
                for project_id, type_name, uuid, *mark in rows
            }
            yield marks
            page = query.where(
                sql.follows(self._db.engine.name, order, next(reversed(marks)))
            )

    def mark(self, resource_keys: Collection[ResourceKey]) -> None:
        """Record that these are in this process's region."""
        ordered, region = sorted(resource_keys), self._region()
        self._db.write(lambda connection: lock(connection, ordered, region))

    def remove(self, resource_keys: Collection[ResourceKey]) -> None:
        same_row = [
            column == sa.bindparam(column.name) for column in _TABLE.primary_key
        ]
        delete, rows = (
            _TABLE.delete().where(*same_row),
            [resource._asdict() for resource in resource_keys],
        )
        self._db.write(lambda connection: connection.execute(delete, rows))
