"""Closing a period, and reading the bills that are closed."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal

from nova_tags import policy
from nova_tags.model import (
    errors,
    money,
    rates,
    request_budget,
    rules,
    statements,
    times,
)
from nova_tags.model.bills import Account, Bill
from nova_tags.model.ledger import Span
from nova_tags.model.rates import Rates
from nova_tags.model.statements import Charge, Entry, Grouping, Line, Statement, Subject
from nova_tags.model.usage import TaggedPeriod
from nova_tags.providers.caller import Caller
from nova_tags.service import usage
from nova_tags.service.access import Access
from nova_tags.service.directory import Directory
from nova_tags.service.ledger_reader import LedgerReader, Reading
from nova_tags.store.bills import BillStore
from nova_tags.store.rates import RateStore

Accounts = Iterator[tuple[Account, Iterable[Charge]]]


class BillService:
    def __init__(
        self,
        access: Access,
        reader: LedgerReader,
        rate_store: RateStore,
        store: BillStore,
        directory: Directory,
        cloud_name: str,
    ) -> None:
        self._access = access
        self._reader = reader
        self._rates = rate_store
        self._store = store
        self._directory = directory
        self._cloud_name = cloud_name

    def close(
        self,
        caller: Caller,
        span: Span,
        restate: bool,
        accept_gaps: bool,
        dry_run: bool,
    ) -> tuple[Bill, Decimal]:
        """Close a period for the whole cloud. Return the bill and its total."""
        self._access.require(caller, policy.CLOSE_BILLS)
        caller = self._access.for_all_projects(caller)
        if usage.span_of(*span) != span:
            raise errors.InvalidInput(
                f'The period does not end until {times.text(span.end)}, so it cannot '
                f'be closed yet.'
            )
        self._store.require_no_overlap(span)
        if (document := self._rates.read()) is None:
            raise errors.InvalidInput('The cloud has no rates. Set them first.')
        reading = self._reader.read(None, span)
        gaps = reading.gaps(is_final=True)
        _refuse_gaps(gaps, accept_gaps)
        name_of = self._directory.project_names(caller)
        totals = []

        def accounts() -> Accounts:
            for account, charges in _accounts(
                reading, rates.parse(document), name_of, restate
            ):
                totals.append(account.total)
                yield account, charges
            # It names no server, since every project reads a bill's gaps.
            if count := len(reading.estimated):
                gaps.append(
                    f'The earlier size of {count} resized servers is lost with its '
                    f'flavor, and counts as their next size.'
                )
                _refuse_gaps(gaps, accept_gaps)

        bill = Bill(
            str(uuid.uuid4()),
            span,
            closed_at=times.now(),
            closed_by=caller.context.user_id,
            is_restated=restate,
            rates=document,
            gaps=gaps,
            cloud_name=self._cloud_name,
            region_name=caller.remote.region,
        )
        if dry_run:
            for _ in accounts():
                pass
        else:
            self._store.add(bill, accounts())
        return bill, money.rounded(sum(totals, money.ZERO))

    def list_with_totals(self, caller: Caller) -> list[tuple[Bill, Decimal]]:
        self._access.require_usage(caller)
        bills = self._store.bills()
        totals = self._store.totals(caller.scope.project_id)
        return [
            (bill, money.rounded(totals.get(bill.id, money.ZERO))) for bill in bills
        ]

    def get(self, caller: Caller, bill_id: str) -> tuple[Bill, Accounts]:
        """Return a bill with the accounts in the caller's scope."""
        self._access.require_usage(caller)
        for bill in self._store.bills():
            if bill.id == bill_id.lower():
                accounts = self._store.accounts(bill.id, caller.scope.project_id)
                return bill, (
                    (account, request_budget.throttled(charges))
                    for account, charges in accounts
                )
        raise errors.NoSuchBill(bill_id)

    def statement(
        self, caller: Caller, bill_id: str, key: str | None, grouping: Grouping
    ) -> tuple[Bill, Statement]:
        """With no key, all of a project's or a resource's cost is in one line."""
        bill, accounts = self.get(caller, bill_id)
        if key is not None:
            rules.check_key(key)

        def entry(charge: Charge) -> Entry:
            subject = charge.subject if grouping is Grouping.RESOURCE else Subject()
            return Entry(charge.tags.get(key or ''), subject, charge.items)

        def lines() -> Iterator[Line]:
            for account, charges in accounts:
                entries = map(entry, charges)
                yield from statements.lines_of_project(
                    account.project_id, account.name, entries
                )

        return bill, Statement(key, bill.span, bill.currency, lines(), bill.gaps)


def _refuse_gaps(gaps: Sequence[str], accept_gaps: bool) -> None:
    if gaps and not accept_gaps:
        raise errors.LedgerGap(
            f'{" ".join(gaps)} If the period has only just ended, wait for the job '
            f"'meter'. Otherwise, accept the gaps to close it as it is."
        )


def _accounts(
    reading: Reading, prices: Rates, name_of: Callable[[str], str | None], restate: bool
) -> Accounts:
    for project_id, periods in reading.by_project(None, restate):
        periods.sort(key=lambda tagged: (tagged.period.resource, tagged.period.start))
        charges = [_charge(tagged, prices) for tagged in periods]
        costs = (item.cost for charge in charges for item in charge.items)
        total = money.rounded(sum(costs, money.ZERO))
        yield Account(project_id, name_of(project_id), total, len(charges)), charges


def _charge(tagged: TaggedPeriod, prices: Rates) -> Charge:
    period = tagged.period
    return Charge(
        Subject.of(period),
        Span(period.start, period.end),
        period.size.variant,
        period.size.is_stopped,
        tagged.tags,
        prices.items(period.resource.resource_type, period.size, period.duration),
    )
