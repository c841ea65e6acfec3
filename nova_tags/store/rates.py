"""The rates that an admin has set."""

import json
from typing import Any

import sqlalchemy as sa

from nova_tags.store import database, schema, sql
from nova_tags.store.regions import Region

_ROW = schema.rates.c


class RateStore:
    def __init__(self, db: database.Database, region: Region) -> None:
        self._db = db
        self._region = region

    def read(self) -> dict[str, Any] | None:
        query = sa.select(_ROW.document).where(_ROW.region_id == self._region.id)
        with self._db.transaction() as connection:
            return json.loads(connection.scalar(query) or 'null')

    def write(self, document: dict[str, Any]) -> None:
        row = {'region_id': self._region.id, 'document': json.dumps(document)}

        def work(connection: sa.Connection) -> None:
            upsert = sql.upsert(connection.dialect.name, schema.rates, 'document')
            connection.execute(upsert, row)

        self._db.write(work)
