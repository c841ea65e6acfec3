"""Servers' hours, split among the values that a tag had."""

import dataclasses
import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from nova_tags.model import history

T = TypeVar('T')
Time = datetime.datetime

_HOUR = datetime.timedelta(hours=1)


class Size(NamedTuple):
    vcpus: int
    ram_mb: int
    disk_gb: int


class Life(NamedTuple):
    project_id: str
    uuid: str
    start: Time
    # None while it lasts.
    end: Time | None
    size: Size
    # When it was resized, oldest first, and from what.
    resizes: Sequence[tuple[Time, Size]] = ()


@dataclasses.dataclass
class Hours:
    instance_hours: float = 0
    vcpu_hours: float = 0
    ram_gb_hours: float = 0
    disk_gb_hours: float = 0

    def add(self, duration: datetime.timedelta, size: Size) -> None:
        hours = duration / _HOUR
        self.instance_hours += hours
        self.vcpu_hours += hours * size.vcpus
        self.ram_gb_hours += hours * size.ram_mb / 1024
        self.disk_gb_hours += hours * size.disk_gb


def shares(
    life: Life,
    value: str | None,
    records: Sequence[history.Record],
    start: Time,
    end: Time,
    restate: bool,
) -> Iterator[tuple[str | None, datetime.timedelta, Size]]:
    """Yield each stretch of a period in which a server had one value and one size.

    ``value`` is the tag's now, and ``records`` its changes since ``start``, in order.
    """
    if records and records[-1].origin.via == history.PURGE:
        # That only tidied up after the server.
        value, records = records[-1].before, records[:-1]
    changes = [] if restate else [(each.changed_at, each.before) for each in records]
    start, end = max(start, life.start), min(end, life.end or end)
    for since, until, size in _stretches(life.resizes, life.size, start, end):
        for first, last, held in _stretches(changes, value, since, until):
            yield held, last - first, size


def _stretches(
    changes: Sequence[tuple[Time, T]], latest: T, start: Time, end: Time
) -> Iterator[tuple[Time, Time, T]]:
    """Each change is a time, and the state until then."""
    for moment, state in [*changes, (end, latest)]:
        if (until := min(moment, end)) > start:
            yield start, until, state
            start = until
