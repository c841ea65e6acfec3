"""Nova's servers."""

import collections
from collections.abc import Collection, Iterable, Iterator

from nova_tags.backends import nova, server_queries, servers
from nova_tags.model import nova_rules, paging, patterns
from nova_tags.model.records import ResourceKey
from nova_tags.providers import base
from nova_tags.providers.base import Ownership, Resource
from nova_tags.providers.caller import Caller


class ServerProvider(base.Provider):
    """Servers count from the moment that Nova maps them, before any cell has them."""

    # Only a server's cell has its name.
    finds_names = False

    def find(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> Iterator[Resource]:
        for uuid, owner in servers.live(uuid_prefixes, caller.include_deleted):
            yield Resource(uuid, owner, _ownership(caller, owner))

    def list_resources(
        self, caller: Caller, uuid_prefixes: Collection[str] | None
    ) -> Iterator[Resource]:
        nova.require(caller.context, nova_rules.LIST_SERVERS)
        if uuid_prefixes is None:
            uuids = set(servers.uuids_in(caller.project_id))
        else:
            uuids = {uuid for uuid, _ in servers.live(uuid_prefixes)}
        for server in servers.load_many(caller.project_id, uuids):
            yield Resource(
                server.uuid,
                caller.project_id,
                Ownership.OWN,
                server.display_name,
                server.user_id,
            )

    def find_names(
        self, caller: Caller, uuids: Collection[str]
    ) -> dict[str, str | None]:
        names: dict[str, str | None] = {}
        for batch in paging.batches(uuids, paging.BATCH_SIZE):
            found = server_queries.summaries(batch, needs_cells=False)
            names |= {uuid: summary.name for uuid, summary in found.items()}
        return names

    def find_by_name(
        self, caller: Caller, names: Collection[str]
    ) -> Iterator[Resource]:
        # Nova's database may fail on other text.
        if not all(name.isascii() and name.isprintable() for name in names):
            return self.list_resources(caller, None)
        uuids = server_queries.by_name(caller.project_id, names)
        return self.list_resources(caller, uuids)

    def list_all_projects(self, caller: Caller, after: str) -> Iterator[Resource]:
        return self.list_owned(caller, None, after)

    def list_owned(
        self,
        caller: Caller,
        uuid_prefixes: Collection[str] | None,
        after: str,
        needed: int = paging.MAX_PAGE_SIZE,
    ) -> Iterator[Resource]:
        nova.require(caller.context, nova_rules.LIST_SERVERS)
        found: Iterable[tuple[str, str]]
        if uuid_prefixes is None:
            found = servers.in_order(caller.scope.project_id, after, needed)
        else:
            found = sorted(
                (uuid, owner)
                for uuid, owner in set(servers.live(uuid_prefixes))
                if uuid > after and caller.scope.includes(owner)
            )
        for batch in paging.growing_batches(found, needed):
            summaries = server_queries.summaries([uuid for uuid, _ in batch])
            for uuid, owner in batch:
                summary = summaries.get(uuid, server_queries.Summary())
                ownership = _ownership(caller, owner)
                yield Resource(uuid, owner, ownership, summary.name, summary.creator_id)

    def list_with_strings(
        self, admin: Caller, metadata_keys: patterns.AnyOf
    ) -> Iterator[Resource]:
        # First, so that no server seems to have lost its strings by being new.
        owners = server_queries.all_uuids()
        strings, metadata = collections.defaultdict(list), collections.defaultdict(list)
        for uuid, string in server_queries.all_strings():
            strings[uuid].append(string)
        if metadata_keys.exact or metadata_keys.wild:
            for _, uuid, key, value in server_queries.metadata(None, metadata_keys):
                metadata[uuid].append((key, value or ''))
        # Nor by having been deleted meanwhile.
        for owner, uuid in set(owners).intersection(server_queries.all_uuids()):
            yield Resource(
                uuid,
                owner,
                _ownership(admin, owner),
                strings=tuple(strings[uuid]),
                metadata=tuple(metadata[uuid]),
            )

    def find_deleted(
        self, admin: Caller, resource_keys: Collection[ResourceKey]
    ) -> list[ResourceKey]:
        owners = servers.owners({server.resource_id for server in resource_keys})
        return [
            server
            for server in resource_keys
            if owners.get(server.resource_id) != server.project_id
        ]

    def find_short_ids(
        self, caller: Caller, short_ids: Collection[str]
    ) -> dict[str, list[str]]:
        """Look up the ids that Nova's metadata service gives: row numbers in a cell."""
        numbers = {int(text.partition('-')[2], 16): text for text in short_ids}
        found = collections.defaultdict(list)
        for number, uuid in servers.by_row_number(caller.project_id, numbers):
            found[numbers[number]].append(uuid)
        return found


def _ownership(caller: Caller, owner: str) -> Ownership:
    return Ownership.OWN if owner == caller.project_id else Ownership.FOREIGN


INSTANCE = ServerProvider('instance')

PROVIDERS = [INSTANCE]
