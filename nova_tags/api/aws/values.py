"""Values as AWS writes them, which is also how filters see them."""

import datetime


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        # OpenStack's times are in UTC, whether or not they say so.
        return value.replace(tzinfo=None).isoformat(timespec='milliseconds') + 'Z'
    return str(value)
