"""The row that each resource has: writers lock it, and purging finds it."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence

import sqlalchemy as sa

from nova_tags.model.records import Holder
from nova_tags.model.regions import RegionMark
from nova_tags.store import database, schema, sql

_TABLE = schema.resources

# Returns the mark of the region that this process serves.
OwnRegion = Callable[[], RegionMark]


def lock(
    connection: sa.Connection, holders: Sequence[Holder], region: RegionMark
) -> None:
    """Create or update the rows, which locks them until the transaction ends."""
    rows = [{**each._asdict(), **region._asdict(), 'writes': 1} for each in holders]
    connection.execute(_locking_upsert(connection.dialect.name), rows)


@functools.cache
def _locking_upsert(dialect_name: str) -> sa.Insert:
    writes = _TABLE.c.writes + sa.literal_column('1')
    return sql.upsert(dialect_name, _TABLE, *RegionMark._fields, writes=writes)


class ResourceStore:
    def __init__(self, db: database.Database, region: OwnRegion = RegionMark) -> None:
        self._db = db
        self._region = region

    def batches(self, batch_size: int) -> Iterator[dict[Holder, RegionMark]]:
        """Yield everything whose tags or guest access were ever written."""
        order = list(_TABLE.primary_key)
        query = sa.select(*order, _TABLE.c.region_name, _TABLE.c.cell_uuid)
        page = query = query.order_by(*order).limit(batch_size)
        while True:
            with self._db.transaction() as connection:
                rows = connection.execute(page).all()
            if not rows:
                return
            yield {Holder(*row[:3]): RegionMark._make(row[3:]) for row in rows}
            page = query.where(sql.follows(order, rows[-1][:3]))

    def mark(self, holders: Collection[Holder]) -> None:
        """Record that these are in this process's region."""
        ordered, region = sorted(holders), self._region()
        self._db.write(lambda connection: lock(connection, ordered, region))

    def remove(self, holders: Collection[Holder]) -> None:
        same_row = [each == sa.bindparam(each.name) for each in _TABLE.primary_key]
        delete, rows = _TABLE.delete().where(*same_row), [h._asdict() for h in holders]
        self._db.write(lambda connection: connection.execute(delete, rows))
