"""Lengths of time as a policy gives them, such as 14d."""

import datetime
import re

from nova_tags.model import errors

_UNITS = {'d': 'days', 'h': 'hours', 'm': 'minutes', 's': 'seconds'}
_DURATION = re.compile(r'(\d{1,9}) ?([dhms])', re.A)
_LONGEST = datetime.timedelta(days=3650)


def parse(text: str, subject: str) -> datetime.timedelta:
    if not (found := _DURATION.fullmatch(text.strip())):
        raise errors.InvalidInput(
            f'{subject} must be a whole number with d, h, m (minutes) or s, such as '
            f'14d, not {errors.quoted(text)}'
        )
    duration = datetime.timedelta(**{_UNITS[found[2]]: int(found[1])})
    if not datetime.timedelta() < duration <= _LONGEST:
        raise errors.InvalidInput(f'{subject} must be from 1s to {_LONGEST.days}d')
    return duration
