"""What Nova's database says of servers' pasts, for tests that need no cloud."""

from nova_tags.model import ledger, times
from nova_tags.model.records import ResourceKey
from nova_tags.model.server_periods import ServerRecord


class ServerRecords:
    """Has the functions of ``backends.server_records``."""

    FUNCTIONS = ('flavors', 'live_ids', 'read', 'required_cells')

    def __init__(self):
        self.servers = {}
        self.existing_flavors = []

    def add(self, project_id, server, start, end, size, name=None, flavor_id=1):
        key = ResourceKey(project_id, 'instance', server)
        self.servers[server] = ServerRecord(
            key,
            name,
            start,
            start,
            times.now(),
            end or ledger.OPEN,
            'active',
            flavor_id,
            size,
        )

    def change(self, server, **fields):
        self.servers[server] = self.servers[server]._replace(
            updated_at=times.now(), **fields
        )

    def flavors(self):
        return list(self.existing_flavors)

    def live_ids(self):
        return {
            key
            for key, server in self.servers.items()
            if server.ended_at == ledger.OPEN
        }

    def required_cells(self, project_id, since):
        return []

    def read(self, project_id=None, changed_since=None, ended_after=None, **cells):
        return [
            server
            for server in self.servers.values()
            if project_id in (None, server.resource.project_id)
            and server.updated_at >= (changed_since or ledger.BEGINNING)
            and server.ended_at >= (ended_after or ledger.BEGINNING)
        ]
