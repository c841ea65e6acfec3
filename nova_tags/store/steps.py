"""The record of the steps that expiry and schedules have taken."""

import sqlalchemy as sa

from nova_tags.model.lifecycle import TakenStep
from nova_tags.store import database, schema, sql

_ROW = schema.steps.c


class StepStore:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def record(self, step: TakenStep) -> None:
        """Add a step, or replace the one with its id."""
        row = step._asdict()
        row |= {name: schema.storable_name(row[name]) for name in ('name', 'detail')}
        replaced = ('taken_at', 'outcome', 'detail')

        def work(connection: sa.Connection) -> None:
            connection.execute(
                sql.upsert(connection.dialect.name, schema.steps, *replaced), row
            )

        self._db.write(work)

    def latest(
        self, project_id: str | None, after_id: str | None, limit: int
    ) -> list[TakenStep]:
        """Return a page of steps, the newest first."""
        query = sa.select(schema.steps).order_by(_ROW.taken_at.desc(), _ROW.id.desc())
        if project_id is not None:
            query = query.where(_ROW.project_id == project_id)
        if after_id is not None:
            last = schema.steps.alias().c
            at = sa.select(last.taken_at).where(last.id == after_id).scalar_subquery()
            query = query.where(
                _ROW.taken_at <= at, (_ROW.taken_at < at) | (_ROW.id < after_id)
            )
        with self._db.transaction() as connection:
            return [TakenStep(*row) for row in connection.execute(query.limit(limit))]
