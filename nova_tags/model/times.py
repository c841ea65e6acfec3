"""Times as the API takes and gives them."""

import datetime
import re

from nova_tags.model import errors

# The "+" of an offset, which a query string turns into a space unless it is escaped.
_LOST_PLUS = re.compile(r'(:\d\d(?:\.\d+)?) (?=\d\d:?\d\d$)')


def now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)


def parse(text: str, subject: str) -> datetime.datetime:
    try:
        moment = datetime.datetime.fromisoformat(_LOST_PLUS.sub(r'\1+', text.strip()))
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).astimezone(
            datetime.UTC
        )
    except (ValueError, OverflowError):
        raise errors.InvalidInput(
            f'{subject} must be an ISO 8601 time, such as 2027-01-31T18:00:00Z, not '
            f'{errors.quoted(text)}'
        ) from None


def text(moment: datetime.datetime) -> str:
    return moment.isoformat(timespec='microseconds').replace('+00:00', 'Z')


def minute(moment: datetime.datetime) -> str:
    return f'{moment:%Y-%m-%d %H:%M}'


def month_start(moment: datetime.datetime) -> datetime.datetime:
    return moment.replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def month_end(moment: datetime.datetime) -> datetime.datetime:
    return month_start(month_start(moment) + datetime.timedelta(days=32))
