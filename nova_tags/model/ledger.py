"""Periods in which a resource had one size and one owner, and gaps in their record."""

import datetime
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import resource_types, times
from nova_tags.model.meters import Size
from nova_tags.model.records import ResourceKey

Time = datetime.datetime

# The end of a period that still lasts.
OPEN = Time(9999, 1, 1, tzinfo=datetime.UTC)
BEGINNING = Time.fromtimestamp(0, datetime.UTC)
_MAX_GAPS_NAMED = 20


class Period(NamedTuple):
    resource: ResourceKey
    start: Time
    end: Time
    size: Size
    name: str | None = None
    # Nothing records the size, so the resource's next size stands in for it.
    is_estimated: bool = False

    @property
    def duration(self) -> datetime.timedelta:
        return self.end - self.start


class Span(NamedTuple):
    start: Time
    end: Time


def clip(periods: Iterable[Period], start: Time, end: Time) -> Iterator[Period]:
    for resource, first, last, size, name, is_estimated in periods:
        first, last = max(first, start), min(last, end)
        if first < last:
            yield Period(resource, first, last, size, name, is_estimated)


def joined(periods: Iterable[Period]) -> list[Period]:
    """Join one resource's periods where one only continues another."""
    result: list[Period] = []
    for period in sorted(periods, key=lambda period: period.start):
        if result and _continues(result[-1], period):
            period = period._replace(start=result.pop().start)
        result.append(period)
    return result


def _continues(earlier: Period, later: Period) -> bool:
    return (
        earlier.end == later.start
        and earlier.resource == later.resource
        and earlier.size == later.size
        and earlier.is_estimated == later.is_estimated
    )


def rewritten(
    recorded: Sequence[Period], newer: Iterable[Period], since: Time
) -> list[Period]:
    """Keep what is recorded up to a time, and take the newer periods from then on."""
    return joined([*clip(recorded, BEGINNING, since), *clip(newer, since, OPEN)])


def gaps(covered: Iterable[Span], wanted: Span) -> list[Span]:
    found, reached = [], wanted.start
    for span in [*sorted(covered), Span(wanted.end, wanted.end)]:
        if (until := min(span.start, wanted.end)) > reached:
            found.append(Span(reached, until))
        reached = max(reached, span.end)
    return found


def describe_gaps(gaps_by_type: Mapping[str, Iterable[Span]]) -> list[str]:
    """Return a sentence for the types that share a gap, to the minute."""
    type_names: dict[str, list[str]] = {}
    for type_name, spans in gaps_by_type.items():
        for span in spans:
            when = f'from {times.minute(span.start)} to {times.minute(span.end)} UTC'
            type_names.setdefault(when, []).append(type_name)
    sentences = [_describe(when, type_names[when]) for when in sorted(type_names)]
    if more := len(sentences[_MAX_GAPS_NAMED:]):
        return [*sentences[:_MAX_GAPS_NAMED], f'The ledger has {more} more gaps.']
    return sentences


def _describe(when: str, type_names: Sequence[str]) -> str:
    polled = [
        resource_types.noun(name)
        for name in dict.fromkeys(type_names)
        if name != resource_types.INSTANCE.name
    ]
    sentence = f'The ledger does not cover the time {when}.'
    if polled:
        sentence += f' Hours may be missing for: {", ".join(polled)}.'
    if resource_types.INSTANCE.name in type_names:
        sentence += ' Servers are counted, but for any that Nova has purged.'
    return sentence
