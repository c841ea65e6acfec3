"""Page markers, which carry a position and so need no state on the server."""

import base64
import itertools
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from nova_tags.model import errors, rules

MAX_PAGE_SIZE = 1000
# A page of resources ends after this many even if it is not full, so that its cost
# does not grow with the cloud.
MAX_EXAMINED = 1000
# Ids in one statement: within SQLite's limits on parameters and expression depth.
BATCH_SIZE = 500

T = TypeVar('T')


def encode(position: Sequence[str]) -> str:
    text = json.dumps(list(position), ensure_ascii=False, separators=(',', ':'))
    return base64.urlsafe_b64encode(text.encode()).decode()


def decode(marker: str, length: int) -> list[str]:
    try:
        position = json.loads(base64.b64decode(marker, b'-_', validate=True))
    except (ValueError, RecursionError):
        position = None
    if not (
        isinstance(position, list)
        and len(position) == length
        and all(isinstance(part, str) for part in position)
        and not rules.UNSTORABLE.search(''.join(position))
    ):
        raise invalid(marker)
    return position


def invalid(marker: str) -> errors.InvalidMarker:
    return errors.InvalidMarker(f'The page marker {errors.quoted(marker)} is invalid')


def take(
    items: Iterable[T], limit: int, position: Callable[[T], Sequence[str]]
) -> tuple[list[T], str | None]:
    """Return a page, and the marker of the next if there is one."""
    page = list(itertools.islice(items, limit + 1))
    if len(page) <= limit:
        return page, None
    return page[:limit], encode(position(page[limit - 1]))


def take_matching(
    items: Iterable[T],
    matches: Callable[[T], bool],
    limit: int,
    position: Callable[[T], Sequence[str]],
    max_examined: int,
) -> tuple[list[T], str | None]:
    """Like ``take``, but the page can end before it is full, and the next be empty."""
    page: list[T] = []
    last: Sequence[str] = ()
    for examined, item in enumerate(items, 1):
        if matches(item):
            if len(page) == limit:
                return page, encode(last)
            page.append(item)
        last = position(item)
        if examined == max_examined:
            return page, encode(last)
    return page, None


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def growing_batches(items: Iterable[T], first_size: int) -> Iterator[list[T]]:
    """For a page that the first batch may fill, and that may need many more."""
    remaining, size = iter(items), min(first_size, BATCH_SIZE)
    while batch := list(itertools.islice(remaining, size)):
        yield batch
        size = min(4 * size, BATCH_SIZE)
