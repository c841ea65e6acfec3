"""Root disks that Nova made from images, which AWS's tools take for volumes.

Such a disk is on a compute host, and Cinder does not know it. It gets a UUID made from
its server's, so that tools can tag and describe every disk of a server.
"""

from collections.abc import Collection, Iterator

from nova_tags.backends import servers
from nova_tags.model.servers import Server
from nova_tags.providers.caller import Caller

# Nova's and Cinder's UUIDs are of version 4, so one of version 8 is never theirs.
_VERSION_AT = 14
_SERVER_VERSION, _DISK_VERSION = '4', '8'


def uuid_of(server_uuid: str) -> str:
    return _with_version(server_uuid, _DISK_VERSION)


def server_of(disk_prefix: str) -> str | None:
    """Return the UUID prefix of a disk's server, or None if this names no root disk."""
    if disk_prefix[_VERSION_AT : _VERSION_AT + 1] != _DISK_VERSION:
        return None
    return _with_version(disk_prefix, _SERVER_VERSION)


def find(
    caller: Caller, uuid_prefixes: Collection[str]
) -> Iterator[tuple[str, Server]]:
    """Yield the project and the server of each root disk that a UUID prefix names."""
    server_prefixes = set(filter(None, map(server_of, uuid_prefixes)))
    by_project: dict[str, list[str]] = {}
    for uuid, project_id in servers.live(server_prefixes):
        if caller.scope.includes(project_id):
            by_project.setdefault(project_id, []).append(uuid)
    for project_id, uuids in by_project.items():
        for server in servers.load_many(project_id, uuids):
            if server.has_local_root:
                yield project_id, server


def _with_version(uuid_prefix: str, version: str) -> str:
    return uuid_prefix[:_VERSION_AT] + version + uuid_prefix[_VERSION_AT + 1 :]
