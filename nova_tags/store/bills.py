"""Closed bills. Nothing here changes or removes one that is complete."""

import datetime
import itertools
import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from nova_tags.model import errors, money, paging, times
from nova_tags.model.bills import Account, Bill
from nova_tags.model.ledger import Span
from nova_tags.model.rates import Item
from nova_tags.model.statements import Charge, Subject
from nova_tags.store import database, regions, schema, sql

_BILL = schema.bills.c
_ACCOUNT = schema.bill_accounts.c
_CHARGE = schema.bill_charges.c
_IN_COLUMNS = ('id', 'span', 'closed_at')
_BATCH_SIZE = 1000
# By then, the process that was closing a bill has surely ended.
_ABANDONED_AFTER = datetime.timedelta(days=1)


class BillStore:
    def __init__(self, db: database.Database, region: regions.Region) -> None:
        self._db = db
        self._region = region

    def bills(self) -> list[Bill]:
        """Return the complete ones, the earliest first."""
        query = self._complete().order_by(_BILL.started_at)
        with self._db.transaction() as connection:
            return list(map(_bill, connection.execute(query)))

    def totals(self, project_id: str | None) -> dict[str, Decimal]:
        """Return a project's total in each bill, or for None the cloud's."""
        query = sa.select(_ACCOUNT.bill_id, sa.func.sum(_ACCOUNT.total_cents))
        ours = self._complete().with_only_columns(_BILL.id)
        query = query.where(_ACCOUNT.bill_id.in_(ours))
        if project_id is not None:
            query = query.where(_ACCOUNT.project_id == project_id)
        with self._db.transaction() as connection:
            rows = connection.execute(query.group_by(_ACCOUNT.bill_id))
            return {bill_id: cents * money.CENT for bill_id, cents in rows}

    def accounts(
        self, bill_id: str, project_id: str | None
    ) -> Iterator[tuple[Account, Iterator[Charge]]]:
        """Read all of an account's charges before the next account."""
        query = sa.select(schema.bill_accounts).where(_ACCOUNT.bill_id == bill_id)
        if project_id is not None:
            query = query.where(_ACCOUNT.project_id == project_id)
        with self._db.transaction() as connection:
            rows = connection.execute(query.order_by(_ACCOUNT.project_id)).all()
        charges = self._charges(bill_id, project_id)
        for row in rows:
            total = row.total_cents * money.CENT
            account = Account(row.project_id, row.name, total, row.charge_count)
            yield account, itertools.islice(charges, account.charge_count)

    def require_no_overlap(self, span: Span) -> None:
        overlapping = self._overlapping(span)
        with self._db.transaction() as connection:
            _refuse_any(connection, overlapping)

    def add(
        self, bill: Bill, accounts: Iterable[tuple[Account, Iterable[Charge]]]
    ) -> None:
        """Write it in many transactions, of which only the last makes it visible."""
        self._remove_incomplete(_BILL.closed_at < bill.closed_at - _ABANDONED_AFTER)
        row = {
            'region_id': self._region.id,
            'id': bill.id,
            'started_at': bill.span.start,
            'ended_at': bill.span.end,
            'closed_at': bill.closed_at,
            'is_complete': False,
            'document': _document(bill),
        }
        self._insert(schema.bills, [row])
        try:
            self._add_accounts(bill.id, accounts)
            self._mark_complete(bill)
        except errors.TagError:
            self._remove_incomplete(_BILL.id == bill.id)
            raise

    def _add_accounts(
        self, bill_id: str, accounts: Iterable[tuple[Account, Iterable[Charge]]]
    ) -> None:
        account_rows = []

        def charge_rows() -> Iterator[dict[str, Any]]:
            for account, charges in accounts:
                owner = {'bill_id': bill_id, 'project_id': account.project_id}
                account_rows.append(
                    {
                        **owner,
                        'name': schema.storable_name(account.name),
                        'total_cents': int(account.total / money.CENT),
                        'charge_count': account.charge_count,
                    }
                )
                for number, charge in enumerate(charges):
                    document = json.dumps(charge, default=str, separators=(',', ':'))
                    yield {**owner, 'number': number, 'document': document}

        self._insert(schema.bill_charges, charge_rows())
        self._insert(schema.bill_accounts, account_rows)

    def _mark_complete(self, bill: Bill) -> None:
        region_id, overlapping = self._region.id, self._overlapping(bill.span)

        def work(connection: sa.Connection) -> None:
            regions.lock(connection, region_id)
            _refuse_any(connection, overlapping.with_for_update())
            # Reading the accounts may have added to the bill's gaps.
            update = schema.bills.update().where(_BILL.id == bill.id)
            connection.execute(
                update.values(is_complete=True, document=_document(bill))
            )

        self._db.write(work)

    def _remove_incomplete(self, condition: sa.ColumnElement[bool]) -> None:
        query = sa.select(_BILL.id).where(sa.not_(_BILL.is_complete), condition)

        region_id = self._region.id

        def work(connection: sa.Connection) -> None:
            regions.lock(connection, region_id)
            for bill_id in connection.scalars(query.with_for_update()).all():
                for column in (_CHARGE.bill_id, _ACCOUNT.bill_id, _BILL.id):
                    connection.execute(sa.delete(column.table).where(column == bill_id))

        self._db.write(work)

    def _charges(self, bill_id: str, project_id: str | None) -> Iterator[Charge]:
        order = [_CHARGE.project_id, _CHARGE.number]
        query = sa.select(*order, _CHARGE.document).where(_CHARGE.bill_id == bill_id)
        if project_id is not None:
            query = query.where(_CHARGE.project_id == project_id)
        page = query = query.order_by(*order).limit(_BATCH_SIZE)
        while True:
            with self._db.transaction() as connection:
                rows = connection.execute(page).all()
            yield from (_charge(row.document) for row in rows)
            if len(rows) < _BATCH_SIZE:
                return
            page = query.where(sql.follows(self._db.engine.name, order, rows[-1]))

    def _insert(self, table: sa.Table, rows: Iterable[dict[str, Any]]) -> None:
        for batch in paging.batches(rows, _BATCH_SIZE):
            with self._db.transaction() as connection:
                connection.execute(table.insert(), batch)

    def _complete(self) -> sa.Select[Any]:
        return sa.select(schema.bills).where(
            _BILL.region_id == self._region.id, _BILL.is_complete
        )

    def _overlapping(self, span: Span) -> sa.Select[Any]:
        return self._complete().where(
            _BILL.started_at < span.end, _BILL.ended_at > span.start
        )


def _refuse_any(connection: sa.Connection, overlapping: sa.Select[Any]) -> None:
    if row := connection.execute(overlapping).first():
        raise errors.BillOverlaps(
            f'The period overlaps the closed bill {row.id}, which runs from '
            f'{times.text(row.started_at)} to {times.text(row.ended_at)}.'
        )


def _document(bill: Bill) -> str:
    fields = bill._asdict()
    return json.dumps(
        {name: fields[name] for name in fields if name not in _IN_COLUMNS}
    )


def _bill(row: Any) -> Bill:
    span = Span(row.started_at, row.ended_at)
    return Bill(row.id, span, row.closed_at, **json.loads(row.document))


def _charge(document: str) -> Charge:
    subject, span, variant, is_stopped, tags, items = json.loads(document)
    return Charge(
        Subject(*subject),
        Span(*map(datetime.datetime.fromisoformat, span)),
        variant,
        is_stopped,
        tags,
        [Item(meter, *map(Decimal, numbers)) for meter, *numbers in items],
    )
