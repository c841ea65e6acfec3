"""A policy's ``schedules``: the hours in which servers run, in a time zone."""

import datetime
import functools
import re
import zoneinfo
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from nova_tags.model import errors, tag_match

Time = datetime.datetime

STOP, SHELVE = 'stop', 'shelve'
_DAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday']
_WINDOW = re.compile(
    r'(?P<days>[a-z ,-]*?) ?(?P<start>\d\d?:\d\d) ?- ?(?P<end>\d\d?:\d\d)', re.A
)
_DASHES = dict.fromkeys(map(ord, '\N{EN DASH}\N{EM DASH}'), '-')
_DAY = datetime.timedelta(days=1)
_MAX_WINDOWS = 20
# A week, and a day for the windows that cross midnight.
_DAYS_AROUND = 8


class Window(NamedTuple):
    # The days on which it starts. Monday is 0.
    weekdays: frozenset[int]
    # From that day's midnight, by the clock on the wall.
    start: datetime.timedelta
    end: datetime.timedelta


class Phase(NamedTuple):
    is_running: bool
    # None if the schedule never changes.
    since: Time | None
    until: Time | None


class Schedule:
    field = 'schedules'
    schema = tag_match.rule_schema(
        ['running'],
        running=tag_match.TEXT_OR_TEXTS,
        timezone=tag_match.TEXT,
        action={'enum': [STOP, SHELVE]},
    )

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.match = tag_match.Match(given['match'])
        self.action: str = given.get('action', STOP)
        self._zone = _zone(given.get('timezone', 'UTC'))
        texts = tag_match.as_list(given['running'])
        if len(texts) > _MAX_WINDOWS:
            raise errors.InvalidInput(f'running can have {_MAX_WINDOWS} entries')
        self._windows = list(map(_window, texts))
        # A run asks the same for each of its servers.
        self.phase = functools.lru_cache(maxsize=4)(self._phase)

    def _phase(self, now: Time) -> Phase:
        """Windows become instants first, so that daylight saving skips none."""
        changes: list[Time] = []
        for start, end in sorted(self._running_times(now)):
            if changes and start <= changes[-1]:
                changes[-1] = max(changes[-1], end)
            else:
                changes += [start, end]
        past = [change for change in changes if change <= now]
        is_running = len(past) % 2 == 1
        if is_running and len(changes) == 2 and changes[1] - changes[0] > 8 * _DAY:
            return Phase(True, None, None)
        future = changes[len(past) :]
        return Phase(is_running, max(past, default=None), min(future, default=None))

    def _running_times(self, now: Time) -> Iterator[tuple[Time, Time]]:
        today = Time.combine(
            now.astimezone(self._zone).date(), datetime.time(), self._zone
        )
        for offset in range(-_DAYS_AROUND, _DAYS_AROUND + 1):
            midnight = today + offset * _DAY
            for window in self._windows:
                if midnight.weekday() in window.weekdays:
                    start = (midnight + window.start).astimezone(datetime.UTC)
                    end = (midnight + window.end).astimezone(datetime.UTC)
                    if start < end:
                        yield start, end


def _window(given: str) -> Window:
    text = ' '.join(given.translate(_DASHES).lower().split())
    if not (found := _WINDOW.fullmatch(text)):
        raise errors.InvalidInput(
            f'running must be days and hours such as "Mon-Fri 07:00-19:00", not '
            f'{errors.quoted(given)}'
        )
    start, end = _time_of_day(found['start']), _time_of_day(found['end'])
    if start in (end, _DAY):
        raise errors.InvalidInput(
            f'the hours of {errors.quoted(given)} are not clear. '
            f'A whole day is 00:00-24:00'
        )
    return Window(_weekdays(found['days']), start, end if start < end else end + _DAY)


def _time_of_day(text: str) -> datetime.timedelta:
    hours, minutes = map(int, text.split(':'))
    time = datetime.timedelta(hours=hours, minutes=minutes)
    if minutes > 59 or time > _DAY:
        raise errors.InvalidInput(f'{text} is no time of day')
    return time


def _weekdays(text: str) -> frozenset[int]:
    if text.strip() in ('', 'daily'):
        return frozenset(range(7))
    weekdays = set()
    for part in text.split(','):
        first_name, dash, last_name = part.partition('-')
        first = _weekday(first_name)
        last = _weekday(last_name) if dash else first
        weekdays |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    return frozenset(weekdays)


def _weekday(name: str) -> int:
    name = name.strip()
    for number, day in enumerate(_DAYS):
        if len(name) >= 3 and day.startswith(name):
            return number
    raise errors.InvalidInput(
        f'{errors.quoted(name)} is no day. Use Mon, Tue, Wed, Thu, Fri, Sat or Sun'
    )


@functools.cache
def _zone_names() -> dict[str, str]:
    # The host's own zone differs from one controller to the next.
    names = zoneinfo.available_timezones() - {'localtime'}
    return {name.lower(): name for name in names}


def _zone(name: str) -> zoneinfo.ZoneInfo:
    if not (known := _zone_names().get(name.strip().lower())):
        raise errors.InvalidInput(
            f'{errors.quoted(name)} is no time zone. Use a name such as Europe/Berlin'
        )
    return zoneinfo.ZoneInfo(known)
