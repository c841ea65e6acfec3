"""How much one request may do. Outside a request there is no limit."""

import contextlib
import contextvars
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from nova_tags.model import errors

T = TypeVar('T')


@dataclasses.dataclass
class _Allowance:
    steps: int
    checkpoint: Callable[[], None]


_current: contextvars.ContextVar[_Allowance | None] = contextvars.ContextVar(
    'allowance', default=None
)


@contextlib.contextmanager
def limited(steps: int, checkpoint: Callable[[], None]) -> Iterator[None]:
    token = _current.set(_Allowance(steps, checkpoint))
    try:
        yield
    finally:
        _current.reset(token)


def spend(steps: int) -> None:
    """Account for matching wildcards. Trying one pattern on one text is a step."""
    if allowance := _current.get():
        allowance.steps -= steps
        if allowance.steps < 0:
            raise errors.TooManyFilters(
                'Matching these wildcards takes more work than one request may do. '
                'Give fewer of them, or add an exact key, type or id.'
            )


def throttled(items: Iterable[T]) -> Iterator[T]:
    """Let a long read be held up or refused between items. Hold no lock around it."""
    allowance = _current.get()
    for item in items:
        if allowance:
            allowance.checkpoint()
        yield item
