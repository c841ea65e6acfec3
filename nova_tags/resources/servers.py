"""Nova's servers."""

import collections
from collections.abc import Collection, Iterable, Iterator

from nova_tags.backends import census, nova, servers
from nova_tags.model import paging
from nova_tags.model.records import Holder
from nova_tags.resources import base
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller
from nova_tags.store import sql


class ServerType(base.ResourceType):
    """Servers count from the moment that Nova maps them, before any cell has them."""

    def find(
        self, caller: Caller, stems: Collection[str], all_projects: bool
    ) -> Iterator[base.Resource]:
        for uuid, owner in servers.live(stems, caller.sees_ended):
            yield _resource(caller, uuid, owner)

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

    def called(self, caller: Caller, names: Collection[str]) -> Iterator[base.Resource]:
        # Nova's database may fail on other text.
        if not all(each.isascii() and each.isprintable() for each in names):
            return self.named(caller, None)
        return self.named(caller, census.perhaps_called(caller.project_id, names))

    def in_order(
        self,
        caller: Caller,
        stems: Collection[str] | None,
        all_projects: bool,
        after: str,
    ) -> Iterator[base.Resource]:
        nova.require(caller.context, nova.LIST_SERVERS)
        project_id = None if all_projects else caller.project_id
        found: Iterable[tuple[str, str]]
        if stems is None:
            found = servers.in_order(project_id, after, paging.MAX_PAGE_SIZE + 1)
        else:
            found = sorted(
                (uuid, owner)
                for uuid, owner in set(servers.live(stems))
                if uuid > after and project_id in (None, owner)
            )
        for batch in paging.batches(found, sql.BATCH_SIZE):
            names = census.names([uuid for uuid, _ in batch])
            for uuid, owner in batch:
                yield _resource(caller, uuid, owner)._replace(name=names.get(uuid))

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


def _resource(caller: Caller, uuid: str, owner: str) -> base.Resource:
    is_own = owner == caller.project_id
    return base.Resource(uuid, owner, Standing.OWN if is_own else Standing.FOREIGN)


INSTANCE = ServerType('instance', 'i', 'InvalidInstanceID')
