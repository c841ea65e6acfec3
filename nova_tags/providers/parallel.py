"""Asks several services at once, so that a request waits only for the slowest."""

import collections
from collections.abc import Callable, Iterable
from concurrent import futures
from typing import TypeVar

from nova_tags.providers import base
from nova_tags.providers.caller import Caller

T = TypeVar('T')


def executor(caller: Caller) -> futures.Executor:
    # The context is what gives log lines their request's id.
    return futures.ThreadPoolExecutor(initializer=caller.context.update_store)


def map_providers(
    caller: Caller,
    providers: Iterable[base.Provider],
    function: Callable[[base.Provider], T],
) -> list[T]:
    """One service's types take turns, and so share its cached answers."""
    by_service = collections.defaultdict(list)
    for provider in providers:
        by_service[provider.service_name].append(provider)

    def run(group: Iterable[base.Provider]) -> list[T]:
        return [function(provider) for provider in group]

    # Nova's databases are read in the request's own thread, as Nova does.
    local = by_service.pop(None, [])
    others = list(by_service.values())
    if not local and others:
        local = others.pop(0)
    with executor(caller) as pool:
        pending = pool.map(run, others)
        return run(local) + [result for results in pending for result in results]
