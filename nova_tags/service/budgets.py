"""Budgets, what has been spent of them this month, and their notices."""

import collections
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from nova_tags import policy
from nova_tags.model import budgets, errors, money, notices, rates, times
from nova_tags.model.budgets import Budget, Spending
from nova_tags.model.ledger import Span, Time
from nova_tags.model.notices import Notice
from nova_tags.model.rates import Item, Rates
from nova_tags.model.records import Tags
from nova_tags.model.usage import TaggedPeriod
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.directory import Directory
from nova_tags.service.ledger_reader import LedgerReader
from nova_tags.store.budgets import BudgetStore
from nova_tags.store.rates import RateStore

EVENT_TYPE = 'ec2_tags.budget'
_NO_RATES = 'The cloud has no rates, so nothing has a cost.'
_HEADLINES = {
    budgets.FORECAST: 'is forecast to be exceeded',
    budgets.NEARLY_SPENT: 'is 80% spent',
    budgets.SPENT: 'is 100% spent',
}


class BudgetService:
    def __init__(
        self,
        access: Access,
        reader: LedgerReader,
        rate_store: RateStore,
        store: BudgetStore,
        directory: Directory,
    ) -> None:
        self._access = access
        self._reader = reader
        self._rates = rate_store
        self._store = store
        self._directory = directory

    def set(
        self, caller: Caller, name: str, match: Tags, amount: object
    ) -> tuple[Spending, list[str]]:
        self._access.require(caller, policy.WRITE_BUDGETS)
        self._access.require_usage(caller)
        budget = budgets.parse(
            caller.project_id, name, match, amount, caller.context.user_id
        )
        # First, so that a request which fails has changed nothing.
        (spending,), warnings = self._spending(caller.project_id, [budget])
        self._store.write(budget)
        return spending, warnings

    def delete(self, caller: Caller, name: str) -> None:
        self._access.require(caller, policy.WRITE_BUDGETS)
        if not (
            budgets.is_valid_name(name) and self._store.delete(caller.project_id, name)
        ):
            raise errors.NoSuchBudget(name)

    def get(self, caller: Caller, name: str) -> tuple[Spending, list[str]]:
        self._access.require_usage(caller)
        for budget in self._store.read(caller.project_id):
            if budget.name == name:
                (spending,), warnings = self._spending(caller.project_id, [budget])
                return spending, warnings
        raise errors.NoSuchBudget(name)

    def visible(self, caller: Caller) -> tuple[list[Spending], list[str]]:
        self._access.require_usage(caller)
        project_id = caller.scope.project_id
        return self._spending(project_id, self._store.read(project_id))

    def due_notices(self, admin: Caller) -> list[Notice]:
        """Return one for each threshold that is passed, whether it was sent or not."""
        month = f'{times.now():%Y-%m}'
        spendings, _ = self._spending(None, self._store.read(None))
        if month != f'{times.now():%Y-%m}':
            return []
        name_of = self._directory.project_names(admin)
        return [
            _notice(spending, threshold, month, project_name)
            for spending in spendings
            # A project that is deleted has no name, and nobody to tell.
            if spending.passed_thresholds
            and (project_name := name_of(spending.budget.project_id))
            for threshold in spending.passed_thresholds
        ]

    def _spending(
        self, project_id: str | None, wanted: Sequence[Budget]
    ) -> tuple[list[Spending], list[str]]:
        if not wanted:
            return [], []
        document, now = self._rates.read(), times.now()
        prices = rates.parse(document) if document else rates.FREE
        by_project = collections.defaultdict(list)
        for budget in wanted:
            by_project[budget.project_id].append(budget)
        keys = {key for budget in wanted for key in budget.match}
        reading = self._reader.read(project_id, Span(times.month_start(now), now))
        found: list[Spending] = []
        for owner, periods in reading.by_project(keys, False, set(by_project)):
            found += _spent(by_project.pop(owner), periods, prices, now)
        for unused in by_project.values():
            found += _spent(unused, [], prices, now)
        found.sort(
            key=lambda spending: (spending.budget.project_id, spending.budget.name)
        )
        return found, reading.warnings() if document else [_NO_RATES]


def _spent(
    of_project: Iterable[Budget],
    periods: Iterable[TaggedPeriod],
    prices: Rates,
    now: Time,
) -> Iterator[Spending]:
    rest_of_month = times.month_end(now) - now
    costs = []
    for period, tags in periods:
        type_name = period.resource.resource_type
        so_far = _cost(prices.items(type_name, period.size, period.duration))
        to_come = money.ZERO
        if period.end == now:
            to_come = _cost(prices.items(type_name, period.size, rest_of_month))
        costs.append((tags, so_far, to_come))
    for budget in of_project:
        spent = forecast = money.ZERO
        for tags, so_far, to_come in costs:
            if budget.matches(tags):
                spent += so_far
                forecast += so_far + to_come
        yield Spending(
            budget, money.rounded(spent), money.rounded(forecast), prices.currency
        )


def _cost(items: Iterable[Item]) -> Decimal:
    return sum((item.cost for item in items), money.ZERO)


def _notice(
    spending: Spending, threshold: str, month: str, project_name: str
) -> Notice:
    budget, view = spending.budget, spending.view
    headline = f'The budget {budget.name} {_HEADLINES[threshold]}'
    tags = ', '.join(
        errors.quoted(f'{key}={value}') for key, value in budget.match.items()
    )
    lines = [
        f'{headline}.',
        '',
        f'Project: {errors.quoted(project_name)}',
        f'Tags: {tags}',
        f'Month: {month}',
        *(
            f'{field.capitalize()}: {view[field]} {spending.currency}'
            for field in ('amount', 'spent', 'forecast')
        ),
    ]
    # Another amount is another budget, with notices of its own.
    occasion = [budget.project_id, budget.name, budget.match, budget.amount.normalize()]
    return Notice(
        notices.id_of(*occasion, month, threshold),
        EVENT_TYPE,
        budget.project_id,
        budget.user_id,
        headline,
        '\n'.join(lines),
        {**view, 'month': month, 'threshold': threshold},
    )
