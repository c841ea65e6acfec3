"""Reads from Nova for the endpoints, always within the caller's own project."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any
from wsgiref.types import WSGIApplication

from nova_tags.backends import nova, server_queries, servers
from nova_tags.model import paging
from nova_tags.model.servers import Server
from nova_tags.providers.caller import Caller

_server_lists = functools.cache(nova.ServerLists)


def server_uuids(caller: Caller) -> Iterator[str]:
    return servers.uuids_in(caller.project_id)


def load_servers(caller: Caller, uuids: Iterable[str]) -> Iterator[Server]:
    return servers.load_many(caller.project_id, uuids)


def server_batches(
    caller: Caller, uuids: Iterable[str] | None, after: str, batch_size: int
) -> Iterator[list[Server]]:
    """Yield the servers with these UUIDs or, for None, all that follow a UUID."""
    if uuids is None:
        uuids = servers.uuids_in(caller.project_id, after, batch_size)
    for batch in paging.batches(uuids, batch_size):
        yield servers.load(caller.project_id, batch, caller.include_deleted)


def servers_by_ip(caller: Caller, addresses: Collection[str]) -> set[str]:
    return server_queries.by_ip(caller.project_id, addresses)


def servers_using_volumes(caller: Caller, volume_ids: Collection[str]) -> set[str]:
    return servers.using_volumes(caller.project_id, volume_ids)


def repeated_hostnames(caller: Caller, hostnames: Collection[str]) -> set[str]:
    return servers.repeated_hostnames(caller.project_id, hostnames)


def user_data(caller: Caller, uuid: str) -> str | None:
    return servers.user_data(caller.project_id, uuid)


def flavors(caller: Caller) -> list[Any]:
    return nova.flavors(caller.context)


def zones(caller: Caller) -> tuple[list[str], list[str]]:
    """Return the compute zones that are available, and those that are not."""
    return nova.zones(caller.context)


def nova_allows(caller: Caller, rule: str) -> bool:
    return nova.allows(caller.context, rule)


def nova_server_list(wrap_search: Callable[[Any], Any]) -> WSGIApplication:
    """Return Nova's own ``GET /servers``, with its search wrapped."""
    return _server_lists().application(wrap_search)
