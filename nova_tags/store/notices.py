"""Notices, and which of their channels have taken them."""

import json
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from nova_tags.model import paging, times
from nova_tags.model.ledger import Time
from nova_tags.model.notices import Notice
from nova_tags.store import database, schema, sql
from nova_tags.store.regions import Region

_ROW = schema.notices.c


class Delivery(NamedTuple):
    published_at: Time | None = None
    mailed_at: Time | None = None

    @property
    def given_at(self) -> Time | None:
        """When the last channel took the notice, if all have."""
        if self.published_at and self.mailed_at:
            return max(self.published_at, self.mailed_at)
        return None


class NoticeStore:
    def __init__(self, db: database.Database, region: Region) -> None:
        self._db = db
        self._region = region

    def deliveries(self, notice_ids: Collection[str]) -> dict[str, Delivery]:
        query = sa.select(_ROW.id, _ROW.published_at, _ROW.mailed_at)
        query = query.where(_ROW.region_id == self._region.id)
        found = {}
        for batch in paging.batches(notice_ids, paging.BATCH_SIZE):
            with self._db.transaction() as connection:
                for notice_id, *moments in connection.execute(
                    query.where(_ROW.id.in_(batch))
                ):
                    found[notice_id] = Delivery(*moments)
        return found

    def mark_published(self, notice: Notice) -> None:
        self._mark(notice, 'published_at')

    def mark_mailed(self, notice: Notice) -> None:
        self._mark(notice, 'mailed_at')

    def _mark(self, notice: Notice, column: str) -> None:
        fields = notice._asdict()
        row = {
            'region_id': self._region.id,
            'id': fields.pop('id'),
            column: times.now(),
        }
        row['document'] = json.dumps(fields)

        def work(connection: sa.Connection) -> None:
            connection.execute(
                sql.upsert(connection.dialect.name, schema.notices, column), row
            )

        self._db.write(work)
