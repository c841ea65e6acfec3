"""Values as AWS writes them, which is also how filters see them."""

import dataclasses
import datetime
from collections.abc import Iterable, Iterator


@dataclasses.dataclass(frozen=True)
class Table:
    """A list of structures of text alone, in a form that is quicker to write."""

    names: tuple[str, ...]
    rows: Iterable[tuple[str, ...]]

    def __iter__(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.names, row, strict=True)) for row in self.rows)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        # OpenStack's times are in UTC, whether or not they say so.
        return value.replace(tzinfo=None).isoformat(timespec='milliseconds') + 'Z'
    return str(value)
