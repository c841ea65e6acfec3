"""Resource types that live in another service's REST collection."""

import dataclasses
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from nova_tags.backends import remote
from nova_tags.model import ids, paging
from nova_tags.resources import base
from nova_tags.resources.caller import Caller

# Past this many, one list is cheaper than a request for each.
_FETCH_SINGLY = 5

Query = Mapping[str, Any]


@dataclasses.dataclass(frozen=True, eq=False)
class RemoteType(base.ResourceType):
    service: remote.Service
    path: str
    owner_field: str = 'project_id'
    # Together, these list everything that the caller can see.
    listings: Sequence[Query] = ({},)
    all_projects_query: Query = dataclasses.field(default_factory=dict)
    # How to ask the collection for given UUIDs, if it can do that.
    id_query: Callable[[Sequence[str]], Query] | None = None
    # Whether another project's item is shared with the caller's. That the caller sees
    # it does not tell: an admin sees everything.
    is_shared: Callable[[Caller, remote.Item], bool] | None = None

    @property
    def can_be_shared(self) -> bool:
        return self.is_shared is not None

    def find(
        self, caller: Caller, stems: Collection[str], all_projects: bool
    ) -> list[base.Resource]:
        return [
            self.resource(caller, item)
            for item in self.items(caller, stems, all_projects)
        ]

    def named(
        self, caller: Caller, stems: Collection[str] | None
    ) -> list[base.Resource]:
        return [self.resource(caller, item) for item in self.items(caller, stems)]

    def owners(self, admin: Caller, uuids: Collection[str]) -> dict[str, str | None]:
        items = {each['id'].lower(): each for each in self.items(admin, uuids, True)}
        # A list can miss what is made or moved while it is paged through.
        for uuid in set(uuids) - items.keys():
            if answer := admin.remote.probe(self.service, self._path_of(uuid)):
                # Only Glance does not wrap a record in an object of one key.
                items[uuid] = answer if 'id' in answer else next(iter(answer.values()))
        return {uuid: each.get(self.owner_field) for uuid, each in items.items()}

    def is_served(self, caller: Caller) -> bool:
        return not caller.remote.catalog_lacks(self.service)

    def _path_of(self, uuid: str) -> str:
        return f'{self.path.removesuffix("/detail")}/{uuid}'

    def resource(self, caller: Caller, item: remote.Item) -> base.Resource:
        # Cinder may leave out the owner, but only for those who see just their own.
        owner = item.get(self.owner_field, caller.project_id)
        is_shared = self.is_shared if owner != caller.project_id else None
        shared = bool(is_shared and is_shared(caller, item))
        return base.Resource(item['id'].lower(), owner, shared, item.get('name'))

    def items(
        self, caller: Caller, stems: Collection[str] | None, all_projects: bool = False
    ) -> list[remote.Item]:
        """Return the service's own records: all of them if ``stems`` is None."""
        wanted = set(stems or ())
        return list(
            {
                item['id']: item
                for item in self._candidates(caller, stems, all_projects)
                if stems is None
                or wanted.intersection(ids.stems_of(item['id'].lower()))
            }.values()
        )

    def _candidates(
        self, caller: Caller, stems: Collection[str] | None, all_projects: bool
    ) -> Iterator[remote.Item]:
        scope = self.all_projects_query if all_projects else {}
        # No service can search for the start of a UUID, so an EC2 id needs a list.
        if stems is None or not all(map(ids.is_uuid, stems)):
            yield from self._list(caller, scope)
        elif self.id_query:
            for batch in paging.batches(sorted(stems), remote.IDS_IN_A_URL):
                yield from self._list(caller, {**scope, **self.id_query(batch)})
        elif len(stems) > _FETCH_SINGLY:
            yield from self._list(caller, scope)
        else:
            for uuid in stems:
                answer = caller.remote.get(self.service, self._path_of(uuid))
                yield from (answer or {}).values()

    def _list(self, caller: Caller, query: Query) -> Iterator[remote.Item]:
        for listing in self.listings:
            yield from caller.remote.list(self.service, self.path, {**listing, **query})
