"""The servers whose guests may read their tags."""

from collections.abc import Collection

import sqlalchemy as sa

from nova_tags.model import paging
from nova_tags.model.records import ResourceKey
from nova_tags.model.regions import RegionMark
from nova_tags.store import database, resources, schema, sql

_TABLE = schema.guests


class GuestAccessStore:
    def __init__(
        self, db: database.Database, region: resources.OwnRegion = RegionMark
    ) -> None:
        self._db = db
        self._region = region

    def among(self, project_id: str, uuids: Collection[str]) -> set[str]:
        query = sa.select(_TABLE.c.resource_id).where(_TABLE.c.project_id == project_id)
        found: set[str] = set()
        with self._db.transaction() as connection:
            for batch in paging.batches(uuids, paging.BATCH_SIZE):
                named = _TABLE.c.resource_id.in_(batch)
                found.update(connection.scalars(query.where(named)))
        return found

    def add(self, resource_key: ResourceKey) -> None:
        region = self._region()

        def insert(connection: sa.Connection) -> None:
            resources.lock(connection, [resource_key], region)
            upsert = sql.upsert(connection.dialect.name, _TABLE, 'resource_id')
            connection.execute(upsert, resource_key._asdict())

        self._db.write(insert)

    def remove(self, resource_keys: Collection[ResourceKey]) -> None:
        same_row = [column == sa.bindparam(column.name) for column in _TABLE.c]
        delete, rows = (
            _TABLE.delete().where(*same_row),
            [server._asdict() for server in resource_keys],
        )
        self._db.write(lambda connection: connection.execute(delete, rows))
