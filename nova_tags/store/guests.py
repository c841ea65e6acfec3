"""The servers whose guests may read their tags."""

import contextlib
from collections.abc import Collection, Iterator

import sqlalchemy as sa
from oslo_db import exception as db_exception

from nova_tags.model import paging
from nova_tags.model.records import Holder
from nova_tags.store import database, schema, sql

_TABLE = schema.guests


class GuestStore:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def among(self, project_id: str, uuids: Collection[str]) -> set[str]:
        query = sa.select(_TABLE.c.resource_id).where(_TABLE.c.project_id == project_id)
        found: set[str] = set()
        with self._db.transaction() as connection:
            for batch in paging.batches(uuids, sql.BATCH_SIZE):
                named = _TABLE.c.resource_id.in_(batch)
                found.update(connection.scalars(query.where(named)))
        return found

    def add(self, holder: Holder) -> None:
        is_there = db_exception.DBDuplicateEntry
        with (
            contextlib.suppress(is_there),
            self._db.transaction(is_there) as connection,
        ):
            connection.execute(_TABLE.insert(), holder._asdict())

    def remove(self, holders: Collection[Holder]) -> None:
        same_row = [column == sa.bindparam(column.name) for column in _TABLE.c]
        delete, rows = _TABLE.delete().where(*same_row), [h._asdict() for h in holders]
        self._db.write(lambda connection: connection.execute(delete, rows))

    def never_tagged(self, batch_size: int) -> Iterator[list[Holder]]:
        uuid = _TABLE.c.resource_id
        was_tagged = sa.exists().where(
            *(column == schema.resources.c[column.name] for column in _TABLE.c)
        )
        query = sa.select(_TABLE).where(~was_tagged).order_by(uuid).limit(batch_size)
        after = ''
        while True:
            with self._db.transaction() as connection:
                rows = connection.execute(query.where(uuid > after))
                batch = list(map(Holder._make, rows))
            if not batch:
                return
            yield batch
            after = batch[-1].resource_id
