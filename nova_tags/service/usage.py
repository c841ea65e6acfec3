"""The rates, and what each meter has measured for each value of a key."""

import collections
import datetime
from collections.abc import Iterable, Iterator
from typing import Any

from nova_tags import policy
from nova_tags.model import errors, ledger, rates, rules, statements, times
from nova_tags.model.ledger import Period, Span, Time
from nova_tags.model.meters import Size
from nova_tags.model.rates import Rates
from nova_tags.model.statements import Entry, Grouping, Line, Statement, Subject
from nova_tags.model.usage import TaggedPeriod
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.directory import Directory
from nova_tags.service.ledger_reader import LedgerReader
from nova_tags.store.rates import RateStore

_DAY = datetime.timedelta(days=1)
_MAX_DAYS = 93
_DATE = 'date'


class UsageService:
    def __init__(
        self,
        access: Access,
        reader: LedgerReader,
        rate_store: RateStore,
        directory: Directory,
    ) -> None:
        self._access = access
        self._reader = reader
        self._rates = rate_store
        self._directory = directory

    def rates(self, caller: Caller) -> dict[str, Any]:
        self._access.require(caller, policy.READ)
        return self._rates.read() or {}

    def set_rates(self, caller: Caller, given: Any) -> dict[str, Any]:
        self._access.require(caller, policy.WRITE_RATES)
        self._rates.write(document := rates.for_cloud(given))
        return document

    def report(
        self,
        caller: Caller,
        key: str,
        span: Span,
        restate: bool,
        grouping: Grouping = Grouping.PROJECT,
        given_rates: Any = None,
    ) -> Statement:
        """Price it by the rates that are given, or else by the cloud's."""
        self._access.require_usage(caller)
        rules.check_key(key)
        document = self._rates.read() if given_rates is None else given_rates
        prices = rates.FREE if document is None else rates.parse(document)
        reading = self._reader.read(caller.scope.project_id, span)
        name_of = self._directory.project_names_if_possible(caller)
        warnings: list[str] = []

        def lines() -> Iterator[Line]:
            for project_id, periods in reading.by_project([key], restate):
                entries = _entries(periods, key, prices, grouping)
                yield from statements.lines_of_project(
                    project_id, name_of(project_id), entries
                )
            warnings.extend(reading.warnings())

        currency = None if document is None else prices.currency
        return Statement(key, span, currency, lines(), warnings)

    def by_day(self, caller: Caller, span: Span) -> Statement:
        """Return a line for each day in UTC, with its date as the value."""
        self._access.require_usage(caller)
        if span.end - span.start > _MAX_DAYS * _DAY:
            raise errors.InvalidInput(f'Usage by day covers at most {_MAX_DAYS} days.')
        document = self._rates.read()
        prices = rates.parse(document) if document else rates.FREE
        reading = self._reader.read(caller.scope.project_id, span)
        days = (
            day
            for _, periods in reading.by_project([], restate=False)
            for tagged in periods
            for day in _split_by_day(tagged.period)
        )
        lines = statements.lines_of_project(
            '', None, _entries(days, _DATE, prices, Grouping.VALUE)
        )
        return Statement(
            None, span, prices.currency if document else None, lines, reading.warnings()
        )


def _split_by_day(period: Period) -> Iterator[TaggedPeriod]:
    midnight = period.start.replace(hour=0, minute=0, second=0, microsecond=0)
    while midnight < period.end:
        for part in ledger.clip([period], midnight, midnight + _DAY):
            yield TaggedPeriod(part, {_DATE: midnight.date().isoformat()})
        midnight += _DAY


def span_of(start: Time | None, end: Time | None) -> Span:
    """By default, it is this month. It never reaches into the future."""
    now = times.now()
    start = start or times.month_start(now)
    if end and end <= start:
        raise errors.InvalidInput(
            f'The end, {times.text(end)}, is not after the start, {times.text(start)}'
        )
    return Span(start, max(start, min(end or now, now)))


def _entries(
    periods: Iterable[TaggedPeriod], key: str, prices: Rates, grouping: Grouping
) -> Iterator[Entry]:
    """Add up the time at each size first, since pricing is the slow part."""
    durations: dict[tuple[str | None, Subject, str, Size], datetime.timedelta]
    durations = collections.defaultdict(datetime.timedelta)
    no_subject = Subject()
    for period, tags in periods:
        subject = Subject.of(period) if grouping is Grouping.RESOURCE else no_subject
        type_name = period.resource.resource_type
        durations[tags.get(key), subject, type_name, period.size] += period.duration
    for (value, subject, type_name, size), duration in durations.items():
        yield Entry(value, subject, prices.items(type_name, size, duration))
