"""One thing to time."""

from collections.abc import Callable
from typing import Any, NamedTuple

# The most that the large cloud may take, in times of the usual one's.
PAGE, WHOLE = 1.5, 12
MEMORY = 1.5


class Case(NamedTuple):
    # The entry of a route table or a registry that it stands for.
    covers: str
    label: str
    target: float
    # Takes the site, and what ``prepare`` has returned. If it runs a program, it
    # returns the program's peak memory.
    run: Callable[[Any, Any], float | None]
    # Is called before each run, and not timed.
    prepare: Callable[[Any], Any] = lambda site: None
