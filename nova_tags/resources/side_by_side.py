"""Asks several services at once, so that a request waits only for the slowest."""

import collections
from collections.abc import Callable, Iterable
from concurrent import futures
from typing import TypeVar

from nova_tags.resources import base
from nova_tags.resources.caller import Caller

T = TypeVar('T')


def helpers(caller: Caller) -> futures.Executor:
    # The context is what gives log lines their request's id.
    return futures.ThreadPoolExecutor(initializer=caller.context.update_store)


def ask(
    caller: Caller,
    kinds: Iterable[base.ResourceType],
    question: Callable[[base.ResourceType], T],
) -> list[T]:
    """Return the answers. One service's types take turns, and so share its replies."""
    by_service = collections.defaultdict(list)
    for kind in kinds:
        by_service[kind.asks].append(kind)

    def in_turn(some: Iterable[base.ResourceType]) -> list[T]:
        return [question(kind) for kind in some]

    # Nova's databases are read in the request's own thread, as Nova does.
    own, others = by_service.pop(None, []), list(by_service.values())
    if not own and others:
        own = others.pop(0)
    with helpers(caller) as pool:
        pending = pool.map(in_turn, others)
        return in_turn(own) + [answer for some in pending for answer in some]
