"""Resources' hours, split among the values that a tag had."""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from nova_tags.model import history, meters
from nova_tags.model.meters import Size

T = TypeVar('T')
Time = datetime.datetime

_HOUR = datetime.timedelta(hours=1)


class Lifetime(NamedTuple):
    project_id: str
    uuid: str
    start: Time
    # None while it lasts.
    end: Time | None
    size: Size
    # When it was resized, oldest first, and from what.
    resizes: Sequence[tuple[Time, Size]] = ()


class Totals:
    """What some resources have used, by the name of each meter."""

    def __init__(self) -> None:
        self.amounts = dict.fromkeys(meters.METERS, 0.0)

    def add(self, type_name: str, duration: datetime.timedelta, size: Size) -> None:
        hours = duration / _HOUR
        for meter in meters.METERS.values():
            if meter.resource_type.name == type_name:
                self.amounts[meter.name] += hours * meter.hourly_amount(size)


def split_lifetime(
    lifetime: Lifetime,
    value: str | None,
    records: Sequence[history.Record],
    start: Time,
    end: Time,
    restate: bool,
) -> Iterator[tuple[str | None, datetime.timedelta, Size]]:
    """Yield each interval of a period in which a resource had one value and one size.

    ``value`` is the tag's now, and ``records`` its changes since ``start``, in order.
    """
    if records and records[-1].origin.via == history.PURGE:
        # That only tidied up after the resource.
        value, records = records[-1].before, records[:-1]
    changes = (
        [] if restate else [(record.changed_at, record.before) for record in records]
    )
    start, end = max(start, lifetime.start), min(end, lifetime.end or end)
    for since, until, size in _intervals(lifetime.resizes, lifetime.size, start, end):
        for first, last, value_then in _intervals(changes, value, since, until):
            yield value_then, last - first, size


def _intervals(
    changes: Sequence[tuple[Time, T]], latest: T, start: Time, end: Time
) -> Iterator[tuple[Time, Time, T]]:
    """Each change is a time, and the state until then."""
    for moment, state in [*changes, (end, latest)]:
        if (until := min(moment, end)) > start:
            yield start, until, state
            start = until
