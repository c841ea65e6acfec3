"""Nova's servers."""

import collections
from collections.abc import Collection, Iterator

from nova_tags.backends import nova, servers
from nova_tags.model.records import Holder
from nova_tags.resources import base
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller


class ServerType(base.ResourceType):
    """Servers count from the moment that Nova maps them, before any cell has them."""

    def find(
        self, caller: Caller, stems: Collection[str], all_projects: bool
    ) -> Iterator[base.Resource]:
        for uuid, owner in servers.live(stems):
            is_own = owner == caller.project_id
            yield base.Resource(
                uuid, owner, Standing.OWN if is_own else Standing.FOREIGN
            )

    def named(
        self, caller: Caller, stems: Collection[str] | None
    ) -> Iterator[base.Resource]:
        nova.require(caller.context, nova.LIST_SERVERS)
        if stems is None:
            uuids = set(servers.uuids_in(caller.project_id))
        else:
            uuids = {uuid for uuid, _ in servers.live(stems)}
        for each in servers.load_many(caller.project_id, uuids):
            yield base.Resource(
                each.uuid, caller.project_id, Standing.OWN, each.display_name
            )

    def gone(self, admin: Caller, holders: Collection[Holder]) -> list[Holder]:
        owners = servers.owners({each.resource_id for each in holders})
        return [h for h in holders if owners.get(h.resource_id) != h.project_id]

    def find_short_ids(
        self, caller: Caller, short_ids: Collection[str]
    ) -> dict[str, list[str]]:
        """Look up the ids that Nova's metadata service gives: row numbers in a cell."""
        numbers = {int(each.partition('-')[2], 16): each for each in short_ids}
        found = collections.defaultdict(list)
        for number, uuid in servers.numbered(caller.project_id, numbers):
            found[numbers[number]].append(uuid)
        return found


INSTANCE = ServerType('instance', 'i', 'InvalidInstanceID')
