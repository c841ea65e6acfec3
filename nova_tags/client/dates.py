"""Times as people type them. They are in UTC unless they say otherwise."""

import datetime
import re
from typing import Any, NamedTuple

from dateutil import parser, relativedelta

from nova_tags.client import exceptions
from nova_tags.model import errors, times

_MAX_LENGTH = 100
_DAY = datetime.timedelta(days=1)
_MONTH = relativedelta.relativedelta(months=1)
_AGO = re.compile(r'(\d{1,6}) ?(min(?:ute)?|h(?:our)?|d(?:ay)?|w(?:eek)?)s?(?: ago)?')
_UNITS = {'m': 'minutes', 'h': 'hours', 'd': 'days', 'w': 'weeks'}
# dateutil takes what a text leaves out from a default. With two that differ in each
# field, the fields on which the results agree are those that the text gave.
_DEFAULTS = datetime.datetime(2000, 1, 1, 0), datetime.datetime(2004, 3, 2, 1)


class _StrictParserInfo(parser.parserinfo):
    """Refuses what dateutil would guess at: weekdays, and years of two digits."""

    WEEKDAYS: list[Any] = []

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        if year < 100:
            raise ValueError(year)
        return year


class Span(NamedTuple):
    """A month, a day, or an instant, which ends as it starts."""

    start: datetime.datetime
    end: datetime.datetime


def parse(text: str, now: datetime.datetime | None = None) -> Span:
    if len(text) > _MAX_LENGTH:
        raise exceptions.InvalidInput(
            f'A date can have at most {_MAX_LENGTH} characters, not {len(text):,}.'
        )
    now = now or times.now()
    try:
        spans = _readings(' '.join(text.lower().split()), now)
    except (ValueError, ArithmeticError):
        spans = set()
    if len(spans) > 1:
        days = ' or '.join(sorted(str(span.start.date()) for span in spans))
        raise exceptions.InvalidInput(
            f'{errors.quoted(text)} is ambiguous. Write {days}.'
        )
    if not spans:
        raise exceptions.InvalidInput(
            f'{errors.quoted(text)} is not a date. Write one like 2026-03-31, '
            '"2026-03-31 14:00", "31 Mar 2026", 2026-03, yesterday, "last month" '
            'or "7 days ago".'
        )
    return spans.pop()


def month(text: str, now: datetime.datetime | None = None) -> Span:
    span = parse(text, now)
    if span != _month(span.start):
        raise exceptions.InvalidInput(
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
        count, unit = found.groups()
        then = now - datetime.timedelta(**{_UNITS[unit[0]]: int(count)})
        return {Span(then, then)}
    for words, meaning in [
        ('yesterday', f'{now - _DAY:%Y-%m-%d}'),
        ('today', f'{now:%Y-%m-%d}'),
        ('tomorrow', f'{now + _DAY:%Y-%m-%d}'),
        ('this[-_ ]month', f'{now:%Y-%m}'),
        ('last[-_ ]month', f'{now - _MONTH:%Y-%m}'),
    ]:
        text = re.sub(f'^{words}', meaning, text)
    # dateutil reads UTC+2 as POSIX does, as two hours behind.
    if re.search('(utc|gmt|z)[+-]', text):
        return set()
    # It would read the month 03.2026 as a fraction.
    text = re.sub(r'^(\d+)\.(\d+)$', r'\1/\2', text)
    spans = {_read(text, now, dayfirst=False)}
    # After a year comes the month.
    if not re.search(r'^\d{4}|\b\d{4}[-/.]\d', text):
        spans.add(_read(text, now, dayfirst=True))
    return spans


def _read(text: str, now: datetime.datetime, dayfirst: bool) -> Span:
    info = _StrictParserInfo(dayfirst=dayfirst)
    moment, other = (
        parser.parse(text.upper(), info, default=default, tzinfos=_zone)
        for default in _DEFAULTS
    )
    given = {
        field
        for field in ('year', 'month', 'day', 'hour')
        if getattr(moment, field) == getattr(other, field)
    }
    if given == {'hour'}:
        moment = datetime.datetime.combine(now, moment.timetz())
    elif 'month' not in given or ('hour' in given and 'day' not in given):
        raise ValueError(text)
    elif 'year' not in given:
        moment = _latest_begun(moment, now)
    if 'hour' in given:
        return Span(moment, moment)
    return Span(moment, moment + _DAY) if 'day' in given else _month(moment)


def _zone(name: str | None, offset: int | None) -> datetime.timezone:
    if name and offset is None:
        # A name such as CST stands for several zones.
        raise ValueError(name)
    return datetime.timezone(datetime.timedelta(seconds=offset or 0))


def _latest_begun(
    moment: datetime.datetime, now: datetime.datetime
) -> datetime.datetime:
    has_begun = (moment.month, moment.day) <= (now.month, now.day)
    return moment.replace(year=now.year if has_begun else now.year - 1)


def _month(within: datetime.datetime) -> Span:
    start = datetime.datetime(within.year, within.month, 1, tzinfo=datetime.UTC)
    return Span(start, start + _MONTH)
