"""What Nova's database says of servers' pasts, for tests that need no cloud."""

import collections
import uuid

from nova_tags.model import errors, ledger, times
from nova_tags.model.lifecycle import PowerAction, ServerState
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

    def read(
        self, project_id=None, changed_since=None, ended_after=None, uuids=None, **cells
    ):
        return [
            server
            for server in self.servers.values()
            if project_id in (None, server.resource.project_id)
            and (uuids is None or server.resource.resource_id in uuids)
            and server.updated_at >= (changed_since or ledger.BEGINNING)
            and server.ended_at >= (ended_after or ledger.BEGINNING)
        ]


class ServerStates:
    """Has the functions of ``backends.server_states``."""

    FUNCTIONS = (
        'live',
        'one',
        'owner',
        'volumes',
        'last_power_action',
        'act',
        'delete',
    )
    _STATE_AFTER = {
        'os-stop': 'stopped',
        'shelve': 'shelved_offloaded',
        'os-start': 'active',
        'unshelve': 'active',
    }

    def __init__(self, provider):
        self._provider = provider
        self._changes = collections.defaultdict(dict)
        self._last_actions = {}
        self.devices = []
        # What the agent has asked for, by server.
        self.calls = collections.defaultdict(list)
        # Servers for which Nova fails.
        self.broken = set()
        # Servers that a delete only puts in this task state.
        self.slow_to_delete = {}

    def change(self, server, **fields):
        self._changes[server] |= fields

    def act_as(self, user_id, server, action):
        self.change(server, vm_state=self._STATE_AFTER[action])
        self._last_actions[server] = PowerAction(f'req-{uuid.uuid4()}', user_id)

    def live(self, project_id):
        servers = map(self.one, self._provider.existing)
        return [
            server
            for server in servers
            if project_id in (None, server.resource.project_id)
        ]

    def one(self, server):
        if not (found := self._provider.existing.get(server)):
            return None
        fields = {'created_at': times.now()} | self._changes[server]
        key = ResourceKey(found.owner, 'instance', server)
        return ServerState(key, found.name, found.creator_id, **fields)

    def owner(self, server):
        return (
            server in self._provider.existing and self._provider.existing[server].owner
        )

    def volumes(self, servers):
        return [device for device in self.devices if device.instance_uuid in servers]

    def last_power_action(self, server):
        return self._last_actions.get(server, PowerAction())

    def act(self, remote, server, action):
        if server in self.broken:
            raise errors.Unavailable('Nova')
        self.calls[server].append(action)
        self.act_as(remote.token.user_id, server, action)

    def delete(self, remote, server):
        self.calls[server].append('delete')
        if server in self.slow_to_delete:
            self.change(server, task_state=self.slow_to_delete[server])
        else:
            del self._provider.existing[server]
