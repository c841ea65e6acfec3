"""Each job's last run, and its lease. All times are by the database's clock."""

import datetime
from collections.abc import Callable, Collection, Mapping
from typing import Any

import sqlalchemy as sa

from nova_tags.model.job_runs import LastRun
from nova_tags.store import database, schema, sql

_ROW = schema.jobs.c
_LAST_RUNS = sa.select(*(_ROW[name] for name in LastRun._fields)).order_by(_ROW.name)


class JobStore:
    """Regions that share the database each have their own rows."""

    def __init__(
        self, db: database.Database, cell_uuid: Callable[[], str | None]
    ) -> None:
        self._db = db
        self._cell_uuid = cell_uuid

    def last_runs(self) -> tuple[list[LastRun], datetime.datetime]:
        """Return them with the time now."""
        query = _LAST_RUNS.where(_ROW.cell_uuid == self._region)
        with self._db.transaction() as connection:
            rows = connection.execute(query).all()
            return [LastRun(*row) for row in rows], sql.now(connection)

    def set_intervals(
        self, intervals: Mapping[str, int], kept: Collection[str]
    ) -> None:
        """Record how often jobs are to run, and that none but ``kept`` is to."""
        region = self._region

        def work(connection: sa.Connection) -> None:
            for name, seconds in sorted(intervals.items()):
                row = _lock(connection, region, name)
                listed_at = row.listed_at or sql.now(connection)
                _update(
                    connection, region, name, run_interval=seconds, listed_at=listed_at
                )
            dropped = schema.jobs.update().where(
                _ROW.cell_uuid == region, _ROW.name.not_in(kept)
            )
            connection.execute(dropped.values(run_interval=None, listed_at=None))

        self._db.write(work)

    def acquire(
        self,
        name: str,
        lease_id: str,
        duration: datetime.timedelta,
        is_due: Callable[[LastRun, datetime.datetime], bool],
    ) -> bool:
        """Take the job's lease, if nobody has it and the job is due."""
        region = self._region

        def work(connection: sa.Connection) -> bool:
            row, now = _lock(connection, region, name), sql.now(connection)
            last_run = LastRun(*(getattr(row, field) for field in LastRun._fields))
            if (row.lease_id and row.leased_until > now) or not is_due(last_run, now):
                return False
            lease = {'lease_id': lease_id, 'leased_until': now + duration}
            _update(connection, region, name, started_at=now, **lease)
            return True

        return self._db.write(work)

    def renew(self, name: str, lease_id: str, duration: datetime.timedelta) -> bool:
        return self._change(
            name, lease_id, lambda now: {'leased_until': now + duration}
        )

    def release(self, name: str, lease_id: str, has_failed: bool, summary: str) -> None:
        def values(now: datetime.datetime) -> dict[str, Any]:
            outcome = {
                'has_failed': has_failed,
                'summary': schema.storable_name(summary),
            }
            success = {} if has_failed else {'succeeded_at': now}
            return {'lease_id': None, **outcome, **success}

        self._change(name, lease_id, values)

    def record_success(self, name: str) -> None:
        """For what is always running, and so takes no lease."""
        self._change(name, None, lambda now: {'succeeded_at': now})

    def _change(
        self,
        name: str,
        lease_id: str | None,
        values: Callable[[datetime.datetime], Mapping[str, Any]],
    ) -> bool:
        """Change the row, unless another has taken the lease."""
        region = self._region

        def work(connection: sa.Connection) -> bool:
            if _lock(connection, region, name).lease_id != lease_id:
                return False
            _update(connection, region, name, **values(sql.now(connection)))
            return True

        return self._db.write(work)

    @property
    def _region(self) -> str:
        return self._cell_uuid() or ''


def _lock(connection: sa.Connection, region: str, name: str) -> Any:
    """Return the job's row, which is created if need be."""
    upsert = sql.upsert(connection.dialect.name, schema.jobs, 'name')
    connection.execute(upsert, {'cell_uuid': region, 'name': name})
    query = sa.select(schema.jobs).where(_ROW.cell_uuid == region, _ROW.name == name)
    return connection.execute(query.with_for_update()).one()


def _update(connection: sa.Connection, region: str, name: str, **values: Any) -> None:
    update = schema.jobs.update().where(_ROW.cell_uuid == region, _ROW.name == name)
    connection.execute(update.values(**values))
