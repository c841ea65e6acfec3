"""Times as people type them. They are in UTC unless they say otherwise."""

import contextlib
import datetime
import re
from typing import NamedTuple

from nova_tags.model import errors

_MAX_LENGTH = 100
_DAY = datetime.timedelta(days=1)
_AGO = re.compile(r'(\d{1,6}) ?(min(?:ute)?|h(?:our)?|d(?:ay)?|w(?:eek)?)s?(?: ago)?')
_UNITS = {'m': 'minutes', 'h': 'hours', 'd': 'days', 'w': 'weeks'}
_CLOCK = re.compile(
    r'(?:^|[ ,]+|(?<=\d)t)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?)'
    r' ?(?P<half>[ap]m)? ?(?:z|utc|gmt|(?P<offset>[+-]\d\d(?::?\d\d)?))?$'
)
_DAY_FORMATS = ('%Y %m %d', '%d %m %Y', '%m %d %Y', '%d %b %Y', '%b %d %Y', '%Y %b %d')
_MONTH_FORMATS = ('%Y %m', '%m %Y', '%b %Y', '%Y %b')


class Span(NamedTuple):
    """A month, a day, or an instant, which ends as it starts."""

    start: datetime.datetime
    end: datetime.datetime


def parse(text: str, now: datetime.datetime | None = None) -> Span:
    if len(text) > _MAX_LENGTH:
        raise errors.InvalidInput(
            f'A date can have at most {_MAX_LENGTH} characters, not {len(text):,}.'
        )
    now = now or datetime.datetime.now(datetime.UTC)
    try:
        spans = _readings(' '.join(text.lower().split()), now)
    except (ValueError, OverflowError):
        spans = set()
    if len(spans) > 1:
        days = ' or '.join(sorted(str(each.start.date()) for each in spans))
        raise errors.InvalidInput(f'{errors.quoted(text)} is ambiguous. Write {days}.')
    if not spans:
        raise errors.InvalidInput(
            f'{errors.quoted(text)} is not a date. Write one like 2026-03-31, '
            '"2026-03-31 14:00", "31 Mar 2026", 2026-03, yesterday, "last month" '
            'or "7 days ago".'
        )
    return spans.pop()


def month(text: str, now: datetime.datetime | None = None) -> Span:
    span = parse(text, now)
    if span != _month(span.start):
        raise errors.InvalidInput(
            f'{errors.quoted(text)} is not a month. Write one like 2026-03, March or '
            '"last month".'
        )
    return span


def about_end(span: Span) -> str | None:
    """Warn that a day or month given as a period's end is no part of it."""
    # The first of a month is the usual way to end the month before.
    if span.start == span.end or (span.start.day, span.end.day) == (1, 2):
        return None
    return (
        f'The period ends as {span.start.date()} begins. '
        f'To take in all of that date, end at {span.end.date()}.'
    )


def _readings(text: str, now: datetime.datetime) -> set[Span]:
    if text == 'now':
        return {Span(now, now)}
    if found := _AGO.fullmatch(text):
        then = now - datetime.timedelta(**{_UNITS[found[2][0]]: int(found[1])})
        return {Span(then, then)}
    if not (clock := _CLOCK.search(text)):
        return _days(text, now) or _months(text, now)
    hour = int(clock['hour'])
    if clock['half']:
        hour = datetime.datetime.strptime(f'{hour}{clock["half"]}', '%I%p').hour
    time = datetime.time.fromisoformat(
        f'{hour:02}{clock["rest"]}{clock["offset"] or "Z"}'
    )
    days = _days(text[: clock.start()] or 'today', now)
    moments = (datetime.datetime.combine(day.start, time) for day in days)
    return {Span(each, each) for each in moments}


def _days(text: str, now: datetime.datetime) -> set[Span]:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    named = {'yesterday': today - _DAY, 'today': today, 'tomorrow': today + _DAY}
    text = re.sub(r'^(\d{4})(\d\d)(\d\d)$', r'\1 \2 \3', text)
    starts = {named[text]} if text in named else _matching(text, _DAY_FORMATS)
    starts = starts or _latest(text, ('%d %b', '%b %d'), now)
    return {Span(each, each + _DAY) for each in starts}


def _months(text: str, now: datetime.datetime) -> set[Span]:
    this = _month(now)
    named = {'this month': this, 'last month': _month(this.start - _DAY)}
    if span := named.get(re.sub('[-_]', ' ', text)):
        return {span}
    starts = _matching(text, _MONTH_FORMATS) or _latest(text, ('%b',), now)
    return set(map(_month, starts))


def _latest(
    text: str, formats: tuple[str, ...], now: datetime.datetime
) -> set[datetime.datetime]:
    """Read a day or month with no year as the latest that has begun."""
    with_year = tuple(f'{each} %Y' for each in formats)
    for year in (now.year, now.year - 1):
        if begun := {t for t in _matching(f'{text} {year}', with_year) if t <= now}:
            return begun
    return set()


def _month(within: datetime.datetime) -> Span:
    start = datetime.datetime(within.year, within.month, 1, tzinfo=datetime.UTC)
    return Span(start, (start + 31 * _DAY).replace(day=1))


def _matching(text: str, formats: tuple[str, ...]) -> set[datetime.datetime]:
    text = re.sub(r'(?<=\d)(st|nd|rd|th)\b', '', text)
    text = re.sub(r'\bsept\b', 'sep', re.sub('[-/., ]+', ' ', text)).strip()
    found = set()
    for each in {*formats, *(each.replace('%b', '%B') for each in formats)}:
        with contextlib.suppress(ValueError):
            found.add(
                datetime.datetime.strptime(text, each).replace(tzinfo=datetime.UTC)
            )
    return found
