"""Root disks that Nova made from images, which AWS's tools take for volumes.

Such a disk is on a compute host, and Cinder does not know it. It gets a UUID made from
its server's, so that tools can tag and describe every disk of a server.
"""

from collections.abc import Collection, Iterator

from nova_tags.backends import servers
from nova_tags.model import root_disk_ids
from nova_tags.model.servers import Server
from nova_tags.providers.caller import Caller


def find(
    caller: Caller, uuid_prefixes: Collection[str]
) -> Iterator[tuple[str, Server]]:
    """Yield the project and the server of each root disk that a UUID prefix names."""
    server_prefixes = set(filter(None, map(root_disk_ids.server_of, uuid_prefixes)))
    by_project: dict[str, list[str]] = {}
    for uuid, project_id in servers.live(server_prefixes):
        if caller.scope.includes(project_id):
            by_project.setdefault(project_id, []).append(uuid)
    for project_id, uuids in by_project.items():
        for server in servers.load_many(project_id, uuids):
            if server.has_local_root:
                yield project_id, server
