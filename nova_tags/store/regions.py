"""The id under which this region's ledger, rates, bills and budgets are stored."""

from collections.abc import Callable, Sequence

import sqlalchemy as sa

from nova_tags.store import database, schema, sql

_ROW = schema.regions.c
# Stands for the cells of a cloud that has none yet.
_NO_CELL = ''


class Region:
    """A region's name can be unset or change, so its cells tell which it is."""

    def __init__(
        self, db: database.Database, cell_uuids: Callable[[], Sequence[str]]
    ) -> None:
        self._db = db
        self._cell_uuids = cell_uuids
        self._id: str | None = None

    @property
    def id(self) -> str:
        return self._id or self.record_cells()

    def record_cells(self) -> str:
        """Note any new cell, so that the region outlasts its old cells."""
        cells = sorted(self._cell_uuids()) or [_NO_CELL]
        query = sa.select(_ROW.cell_uuid, _ROW.region_id).where(
            _ROW.cell_uuid.in_(cells)
        )

        with self._db.transaction() as connection:
            known = dict(connection.execute(query).tuples().all())
        region_id = min(known.values(), default=cells[0])
        rows = [
            {'cell_uuid': cell, 'region_id': region_id}
            for cell in cells
            if cell not in known
        ]

        def work(connection: sa.Connection) -> None:
            upsert = sql.upsert(connection.dialect.name, schema.regions, 'cell_uuid')
            connection.execute(upsert, rows)

        if rows:
            self._db.write(work)
        self._id = region_id
        return region_id


def lock(connection: sa.Connection, region_id: str) -> None:
    """Put writers that must see each other's rows in a queue."""
    same = schema.regions.update().where(_ROW.region_id == region_id)
    connection.execute(same.values(region_id=region_id))
