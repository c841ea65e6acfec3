"""The ledger: resources' periods, the times that it covers, and flavors' sizes."""

import collections
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from nova_tags.model import ledger, paging, times
from nova_tags.model.ledger import OPEN, Period, Span, Time
from nova_tags.model.meters import Size
from nova_tags.model.records import ResourceKey
from nova_tags.model.server_periods import Flavor
from nova_tags.store import database, schema, sql
from nova_tags.store.regions import Region

_ROW = schema.ledger.c
_COVERAGE = schema.coverage.c
_FLAVOR = schema.flavors.c
_PERIODS = sa.select(
    *(_ROW[name] for name in ResourceKey._fields),
    *(_ROW.started_at, _ROW.ended_at, _ROW.name, _ROW.is_estimated),
    *(_ROW[name] for name in Size._fields),
)


class LedgerStore:
    def __init__(self, db: database.Database, region: Region) -> None:
        self._db = db
        self._region = region

    def is_empty(self) -> bool:
        return self._earliest_month() is None

    def counts_by_project(self, span: Span) -> dict[str, int]:
        """Return about how many periods each project has in a time."""
        query = (
            sa.select(_ROW.project_id, sa.func.count())
            .where(
                _ROW.region_id == self._region.id, _ROW.month.in_(self._months(span))
            )
            .group_by(_ROW.project_id)
        )
        return dict(self._read(query))

    def of_projects(self, project_ids: Collection[str], span: Span) -> list[Period]:
        """In one statement, so that a period which ends meanwhile is read once."""
        query = _PERIODS.where(
            _ROW.region_id == self._region.id,
            _ROW.month.in_(self._months(span)),
            _ROW.project_id.in_(project_ids),
            _ROW.started_at < span.end,
            _ROW.ended_at > span.start,
        )
        return list(map(_period, self._read(query)))

    def open_periods(self, type_name: str) -> dict[str, Period]:
        """Return the periods that still last, by their resources' ids."""
        query = _PERIODS.where(
            _ROW.region_id == self._region.id,
            _ROW.month == OPEN,
            _ROW.resource_type == type_name,
        )
        periods = map(_period, self._read(query))
        return {period.resource.resource_id: period for period in periods}

    def of_resources(
        self, type_name: str, resource_ids: Collection[str]
    ) -> dict[str, list[Period]]:
        """Return all of each resource's periods, in order, whoever owned it."""
        found = collections.defaultdict(list)
        for batch in paging.batches(resource_ids, paging.BATCH_SIZE):
            for row in self._read(_PERIODS.where(*self._are_of(type_name, batch))):
                found[row.resource_id].append(_period(row))
        return {uuid: ledger.joined(periods) for uuid, periods in found.items()}

    def replace(self, type_name: str, periods: Mapping[str, Sequence[Period]]) -> None:
        """Replace all periods of the resources with these ids."""
        delete = schema.ledger.delete().where(*self._are_of(type_name, list(periods)))
        rows = [
            {'region_id': self._region.id, **row}
            for of_resource in periods.values()
            for period in of_resource
            for row in _rows(period)
        ]

        def work(connection: sa.Connection) -> None:
            connection.execute(delete)
            if rows:
                connection.execute(schema.ledger.insert(), rows)

        self._db.write(work)

    def coverage(self) -> dict[str, list[Span]]:
        """Return the covered times of each type, in order."""
        query = (
            sa.select(_COVERAGE.resource_type, _COVERAGE.started_at, _COVERAGE.ended_at)
            .where(_COVERAGE.region_id == self._region.id)
            .order_by(_COVERAGE.started_at)
        )
        found: dict[str, list[Span]] = {}
        for type_name, start, end in self._read(query):
            found.setdefault(type_name, []).append(Span(start, end))
        return found

    def cover(self, type_name: str, span: Span) -> None:
        """Add a covered time, or lengthen the one with the same start."""
        row = {
            'resource_type': type_name,
            'started_at': span.start,
            'ended_at': span.end,
        }
        self._upsert(schema.coverage, 'ended_at', [row])

    def flavors(self) -> list[Flavor]:
        query = sa.select(_FLAVOR.row_id, _FLAVOR.created_at, _FLAVOR.document)
        rows = self._read(query.where(_FLAVOR.region_id == self._region.id))
        return [
            Flavor(row_id, created_at, Size(**json.loads(document)))
            for row_id, created_at, document in rows
        ]

    def add_flavors(self, flavors: Iterable[Flavor]) -> None:
        rows = [
            {'row_id': row_id, 'created_at': at, 'document': json.dumps(size._asdict())}
            for row_id, at, size in flavors
        ]
        if rows:
            self._upsert(schema.flavors, 'document', rows)

    def _months(self, span: Span) -> list[Time]:
        earliest = self._earliest_month() or OPEN
        months, month = [OPEN], times.month_start(max(span.start, earliest))
        while month < min(span.end, OPEN):
            months.append(month)
            month = times.month_end(month)
        return months

    def _earliest_month(self) -> Time | None:
        query = sa.select(sa.func.min(_ROW.month))
        ((earliest,),) = self._read(query.where(_ROW.region_id == self._region.id))
        return earliest

    def _are_of(
        self, type_name: str, resource_ids: Collection[str]
    ) -> list[sa.ColumnElement[bool]]:
        # The sum keeps planners from walking the region's rows by the primary key.
        return [
            _ROW.resource_id.in_(resource_ids),
            _ROW.resource_type == type_name,
            _ROW.region_id + '' == self._region.id,
        ]

    def _read(self, query: sa.Executable) -> Sequence[Any]:
        with self._db.transaction() as connection:
            return connection.execute(query).all()

    def _upsert(
        self, table: sa.Table, replaced: str, rows: list[dict[str, Any]]
    ) -> None:
        rows = [{'region_id': self._region.id, **row} for row in rows]

        def work(connection: sa.Connection) -> None:
            connection.execute(
                sql.upsert(connection.dialect.name, table, replaced), rows
            )

        self._db.write(work)


def _period(row: Sequence[Any]) -> Period:
    project_id, type_name, uuid, start, end, name, is_estimated, *size = row
    resource = ResourceKey(project_id, type_name, uuid)
    return Period(resource, start, end, Size(*size), name, is_estimated)


def _rows(period: Period) -> Iterator[dict[str, Any]]:
    shared = {
        **period.resource._asdict(),
        **period.size._asdict(),
        'variant': schema.storable_name(period.size.variant),
        'name': schema.storable_name(period.name),
        'is_estimated': period.is_estimated,
    }
    if period.end == OPEN:
        yield {**shared, 'month': OPEN, 'started_at': period.start, 'ended_at': OPEN}
        return
    start = period.start
    while start < period.end:
        end = min(times.month_end(start), period.end)
        month = times.month_start(start)
        yield {**shared, 'month': month, 'started_at': start, 'ended_at': end}
        start = end
