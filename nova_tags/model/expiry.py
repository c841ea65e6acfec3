"""A policy's ``expiry``: a date, then a notice, a stop and perhaps a deletion."""

import contextlib
import datetime
from collections.abc import Mapping
from typing import Any

from nova_tags.model import durations, errors, tag_match, times

Time = datetime.datetime

KEY = 'expires'
_DEFAULT_NOTICE = datetime.timedelta(days=1)
# By which a user's clock may be ahead.
_CLOCK_SLACK = datetime.timedelta(minutes=1)


class Expiry:
    field = 'expiry'
    schema = tag_match.rule_schema(
        ['after'], after=tag_match.TEXT, notice=tag_match.TEXT, grace=tag_match.TEXT
    )

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.match = tag_match.Match(given['match'])
        self.after = durations.parse(given['after'], 'after')
        self.notice = min(self.after, _DEFAULT_NOTICE)
        if 'notice' in given:
            self.notice = durations.parse(given['notice'], 'notice')
        # None if the server is never deleted.
        self.grace = (
            durations.parse(given['grace'], 'grace') if 'grace' in given else None
        )
        if KEY in self.match.keys:
            raise errors.InvalidInput(
                f"match cannot have the key '{KEY}', which expiry writes"
            )

    def latest_date(self, now: Time) -> Time:
        return (now + self.after).replace(microsecond=0)

    def date(self, tags: Mapping[str, str], created_at: Time, now: Time) -> Time:
        """Return the server's date or, unless that is a valid one, the one it gets."""
        if KEY not in tags:
            return max(created_at + self.after, now + self.notice).replace(
                microsecond=0
            )
        return self.valid_date(tags[KEY], now) or self.latest_date(now)

    def valid_date(self, text: str, now: Time) -> Time | None:
        with contextlib.suppress(errors.InvalidInput):
            if (date := times.parse(text, KEY)) <= now + max(
                self.after, self.notice
            ) + _CLOCK_SLACK:
                return date
        return None


def text(date: Time) -> str:
    return date.isoformat(timespec='seconds').replace('+00:00', 'Z')
