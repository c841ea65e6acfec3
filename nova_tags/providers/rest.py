"""The provider for a type that lives in another service's REST collection."""

import collections
import dataclasses
import heapq
import itertools
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from nova_tags.backends import remote, services
from nova_tags.backends.remote import Query
from nova_tags.model import ids, ledger, paging, times
from nova_tags.model.ledger import Period
from nova_tags.model.meters import Size
from nova_tags.model.records import ApiRecord, ResourceKey
from nova_tags.providers import base
from nova_tags.providers.base import Ownership
from nova_tags.providers.caller import Caller

# Up to this many, a request for each is worth a cost that no project's size changes.
_FETCH_SINGLY = 16
# More owners than this are not worth a request for each.
_MAX_OWNERS = 200
_MARKERS_TRIED = 3
_MAX_NAMES = 5
_MAX_COMPLETED = 100


class Found(NamedTuple):
    resource: base.Resource
    # The service's own record.
    item: ApiRecord


@dataclasses.dataclass(frozen=True, eq=False)
class RestProvider(base.Provider):
    """Asks for the project's list first, and all projects' only for what is missing."""

    service: services.Service
    path: str
    owner_field: str = 'project_id'
    # What people know a resource by.
    name_field: str = 'name'
    creator_field: str | None = None
    parent_ids: Callable[[ApiRecord], Iterable[str | None]] = lambda item: ()
    # The field with its string tags, and the one with its metadata.
    strings_field: str | None = None
    metadata_field: str | None = None
    # What the type's meters measure.
    size: Callable[[ApiRecord], Size] = lambda item: Size()
    # Together, these list the project's own and what is shared with it.
    project_queries: Callable[[Caller], Iterable[Query]] = lambda caller: [{}]
    # Together, these list everything that the caller can see.
    all_projects_queries: Sequence[Query] = ({},)
    # Whether something outside the project's list can be shared with the project.
    shares_outside_project_list: bool = False
    # The answers to a list which mean that this cloud does not offer the type.
    not_offered_statuses: tuple[int, ...] = ()
    # A part of every query.
    base_query: Query = dataclasses.field(default_factory=dict)
    # How to ask the collection for given UUIDs, if it can do that.
    id_query: Callable[[Sequence[str]], Query] | None = None
    # The collection can be asked for an exact ``name``.
    has_name_filter: bool = False
    # How to ask for it in order of UUID.
    sorting: Query = dataclasses.field(default_factory=dict)
    # Together, these list what one project owns.
    owner_queries: Callable[[Caller, str], Sequence[Query]] = lambda caller, owner: [{}]
    # The ownership of each of other projects' items, given whether the project's list
    # has them. Being visible does not tell, since an admin sees everything.
    ownerships: (
        Callable[[Caller, Sequence[ApiRecord], bool], Iterable[Ownership]] | None
    ) = None

    @property
    def service_name(self) -> str:
        return self.service.name

    @property
    def can_be_shared(self) -> bool:
        return self.ownerships is not None

    def with_fields(self, *names: str) -> 'RestProvider':
        """Return this type, asking for these fields of its records too."""
        base_query = {**self.base_query, 'fields': [*self.base_query['fields'], *names]}
        return dataclasses.replace(self, base_query=base_query)

    def items(
        self, caller: Caller, uuids: Collection[str] | None
    ) -> dict[str, ApiRecord]:
        return {
            record.resource.id: record.item for record in self.records(caller, uuids)
        }

    def is_served(self, caller: Caller) -> bool:
        return not caller.remote.catalog_lacks(self.service)

    def require_known_region(self, caller: Caller) -> None:
        caller.remote.require_known_region(self.service)

    def find(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> list[base.Resource]:
        found = [record.resource for record in self.records(caller, uuid_prefixes)]
        return found + self.find_unlisted(caller, uuid_prefixes)

    def list_resources(
        self, caller: Caller, uuid_prefixes: Collection[str] | None
    ) -> list[base.Resource]:
        if uuid_prefixes is not None:
            return self.find(caller, uuid_prefixes)
        return [record.resource for record in self.records(caller, None)]

    def list_all_projects(self, caller: Caller, after: str) -> Iterable[base.Resource]:
        return self._in_order(
            caller, self.all_projects_queries, after, remote.PAGE_SIZE
        )

    def list_owned(
        self,
        caller: Caller,
        uuid_prefixes: Collection[str] | None,
        after: str,
        needed: int = paging.MAX_PAGE_SIZE,
    ) -> Iterable[base.Resource]:
        if uuid_prefixes is not None:
            return super().list_owned(caller, uuid_prefixes, after)
        owner = caller.scope.project_id
        queries = (
            self.owner_queries(caller, owner) if owner else self.all_projects_queries
        )
        return (
            resource
            for resource in self._in_order(caller, queries, after, needed)
            if resource.owner and caller.scope.includes(resource.owner)
        )

    def find_recorded(
        self, caller: Caller, resource_keys: Collection[ResourceKey]
    ) -> list[base.Resource]:
        """A service that takes no list of ids is asked for each owner's part."""
        by_owner = collections.defaultdict(set)
        for resource_key in resource_keys:
            by_owner[resource_key.project_id].add(resource_key.resource_id)
        uuids = set().union(*by_owner.values())
        if self.id_query or len(uuids) <= _FETCH_SINGLY or len(by_owner) > _MAX_OWNERS:
            return self.find(caller, uuids)
        items = (
            item
            for owner, owned in by_owner.items()
            for item in self._between(caller, owner, owned)
        )
        found = self._with_ownership(caller, items, in_project_list=False)
        return [
            *(record.resource for record in found),
            *self.find_unlisted(caller, uuids),
        ]

    def _between(
        self, caller: Caller, owner: str, uuids: Collection[str]
    ) -> Iterator[ApiRecord]:
        """List a project's resources from the lowest of the UUIDs to the highest."""
        marker: Query = {}
        if len(uuids) > _FETCH_SINGLY:
            for uuid in sorted(uuids)[:_MARKERS_TRIED]:
                if first := self._show(caller.remote.get, uuid):
                    yield first
                    marker = {'marker': uuid}
                    break
        highest = max(uuids)
        for query in self.owner_queries(caller, owner):
            listed = self._list(
                caller,
                [{**query, **self.sorting, **marker}],
                len(uuids) + _FETCH_SINGLY,
            )
            for item in listed:
                if item['id'] in uuids:
                    yield item
                if item['id'] >= highest:
                    break

    def _in_order(
        self, caller: Caller, queries: Iterable[Query], after: str, page_size: int
    ) -> Iterator[base.Resource]:
        for item in self._sorted_list(caller, queries, after, page_size):
            is_own = self._owner(caller, item) == caller.project_id
            yield self._resource(
                caller, item, Ownership.OWN if is_own else Ownership.FOREIGN
            )

    def _sorted_list(
        self, caller: Caller, queries: Iterable[Query], after: str, page_size: int
    ) -> Iterator[ApiRecord]:
        """Yield, as they are needed, the queries' items that follow an id."""
        # A service refuses the marker of something that is deleted.
        last = (
            next(iter(self._fetch(caller, [after])), None)
            if ids.is_plain_uuid(after)
            else None
        )
        marker = {'marker': last['id']} if last else {}
        lists = [
            self._list(caller, [{**query, **self.sorting, **marker}], page_size)
            for query in queries
        ]
        merged = heapq.merge(*lists, key=lambda item: item['id'].lower())
        # Several queries can find the same item.
        for uuid, same in itertools.groupby(merged, operator.itemgetter('id')):
            if last or uuid.lower() > after:
                yield next(same)

    def list_sizes(self, admin: Caller) -> Iterator[Period]:
        queries = [{**query, **self.sorting} for query in self.all_projects_queries]
        for item in self._list(admin, queries):
            if owner := self._owner(admin, item):
                yield Period(
                    ResourceKey(owner, self.name, item['id'].lower()),
                    times.parse(item['created_at'], 'created_at'),
                    ledger.OPEN,
                    self.size(item),
                    item.get(self.name_field),
                )

    def records(
        self, caller: Caller, uuid_prefixes: Collection[str] | None
    ) -> list[Found]:
        """Return what the UUID prefixes name or, for None, the project's list."""
        if uuid_prefixes is None:
            return self.query(caller, self.project_queries(caller))
        if not self.shares_outside_project_list:
            uuid_prefixes = self._expand_prefixes(caller, uuid_prefixes)
            if self._is_one_request(uuid_prefixes):
                return self._in_all_projects(caller, uuid_prefixes)
            are_whole = all(map(ids.is_uuid, uuid_prefixes))
            if are_whole and self.id_query:
                return self._many_by_uuid(caller, uuid_prefixes)
            if are_whole and (owner := caller.scope.project_id):
                items = self._between(caller, owner, set(uuid_prefixes))
                return self._with_ownership(caller, items, in_project_list=True)
        # No service can search for the start of a UUID, so an EC2 id needs a list.
        listed = self._list(
            caller, self._narrow(self.project_queries(caller), uuid_prefixes)
        )
        found = self._with_ownership(
            caller, _with_prefix(listed, uuid_prefixes), in_project_list=True
        )
        missing = set(uuid_prefixes).difference(
            *(ids.prefixes_of(record.resource.id) for record in found)
        )
        if missing and (
            caller.scope.is_all_projects or self.shares_outside_project_list
        ):
            found += self._in_all_projects(caller, missing)
        return found

    def pages(self, caller: Caller, after: str, size: int) -> Iterator[list[Found]]:
        """Yield the project's list from after a UUID, the lower UUIDs first."""
        listed = self._sorted_list(caller, self.project_queries(caller), after, size)
        for batch in paging.growing_batches(listed, size):
            yield self._with_ownership(caller, batch, in_project_list=True)

    def find_by_name(
        self, caller: Caller, names: Collection[str]
    ) -> list[base.Resource]:
        # A service's database may fail on other text.
        are_plain = all(re.fullmatch(r'[ -~]{1,255}', name) for name in names)
        if not (self.has_name_filter and are_plain and len(names) <= _MAX_NAMES):
            return self.list_resources(caller, None)
        queries = [
            {**query, 'name': name}
            for query in self.project_queries(caller)
            for name in names
        ]
        return [record.resource for record in self.query(caller, queries)]

    def query(
        self, caller: Caller, queries: Iterable[Query], in_project_list: bool = True
    ) -> list[Found]:
        return self._with_ownership(
            caller, self._list(caller, queries), in_project_list
        )

    def require_listing(self, caller: Caller) -> None:
        """Raise if the service would refuse the caller a list."""
        next(self._list(caller, [{}], page_size=1), None)

    def find_deleted(
        self, admin: Caller, resource_keys: Collection[ResourceKey]
    ) -> list[ResourceKey]:
        def is_kept(resource_key: ResourceKey, item: ApiRecord | None) -> bool:
            return item is not None and (
                self.can_be_shared
                or item.get(self.owner_field) in (None, resource_key.project_id)
            )

        uuids = {resource.resource_id for resource in resource_keys}
        listed = {item['id'].lower(): item for item in self._fetch(admin, uuids)}
        # A list may be old, and misses what is made or moved while it is paged through.
        return [
            resource
            for resource in resource_keys
            if not is_kept(resource, listed.get(resource.resource_id))
            and not is_kept(
                resource, self._show(admin.remote.probe, resource.resource_id)
            )
        ]

    def _expand_prefixes(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> Collection[str]:
        """Return whole UUIDs if the store knows them all, which saves a list.

        Sound only where the service makes up the UUIDs, so that no two start alike.
        """
        short = {prefix for prefix in uuid_prefixes if not ids.is_uuid(prefix)}
        if not 0 < len(short) <= _MAX_COMPLETED:
            return uuid_prefixes
        recorded = caller.known_ids.ever_tagged(self.name, short)
        known = {resource_key.resource_id for resource_key in recorded}
        if short != {uuid[: ids.UUID_PREFIX_LENGTH] for uuid in known}:
            return uuid_prefixes
        return set(uuid_prefixes) - short | known

    def _many_by_uuid(self, caller: Caller, uuids: Collection[str]) -> list[Found]:
        """One list does, unless the project is much larger than the request."""
        most = min(2 * len(uuids), remote.PAGE_SIZE)
        listed = self._list(caller, self.project_queries(caller), most)
        first = list(itertools.islice(listed, 2 * len(uuids)))
        found = self._with_ownership(
            caller, _with_prefix(first, uuids), in_project_list=True
        )
        if caller.scope.is_all_projects or len(first) >= 2 * len(uuids):
            missing = set(uuids) - {record.resource.id for record in found}
            found += self._in_all_projects(caller, missing)
        return found

    def _is_one_request(self, uuid_prefixes: Collection[str]) -> bool:
        if not all(map(ids.is_uuid, uuid_prefixes)):
            return False
        if self.id_query:
            return len(list(remote.queries_for(uuid_prefixes, self.id_query))) <= 1
        return len(uuid_prefixes) <= _FETCH_SINGLY

    def _narrow(
        self, queries: Iterable[Query], uuid_prefixes: Collection[str]
    ) -> Iterable[Query]:
        if self.id_query and self._is_one_request(uuid_prefixes):
            return [
                {**query, **self.id_query(sorted(uuid_prefixes))} for query in queries
            ]
        return queries

    def _in_all_projects(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> list[Found]:
        items = _with_prefix(self._fetch(caller, uuid_prefixes), uuid_prefixes)
        return self._with_ownership(caller, items, in_project_list=False)

    def _fetch(
        self, caller: Caller, uuid_prefixes: Collection[str]
    ) -> Iterable[ApiRecord]:
        if self.id_query and all(map(ids.is_uuid, uuid_prefixes)):
            by_id = remote.queries_for(uuid_prefixes, self.id_query)
            return self._list(
                caller,
                [
                    {**of_projects, **of_ids}
                    for of_ids in by_id
                    for of_projects in self.all_projects_queries
                ],
            )
        if self._is_one_request(uuid_prefixes):
            return filter(
                None, (self._show(caller.remote.get, uuid) for uuid in uuid_prefixes)
            )
        return self._list(caller, self.all_projects_queries)

    def _show(
        self, get: Callable[[services.Service, str], ApiRecord | None], uuid: str
    ) -> ApiRecord | None:
        answer = get(self.service, f'{self.path.removesuffix("/detail")}/{uuid}')
        # Only Glance does not wrap a record in an object of one key.
        return answer if not answer or 'id' in answer else next(iter(answer.values()))

    def _list(
        self,
        caller: Caller,
        queries: Iterable[Query],
        page_size: int = remote.PAGE_SIZE,
    ) -> Iterator[ApiRecord]:
        for query in queries:
            yield from caller.remote.list(
                self.service,
                self.path,
                {**self.base_query, **query},
                page_size,
                self.not_offered_statuses,
            )

    def _with_ownership(
        self, caller: Caller, items: Iterable[ApiRecord], in_project_list: bool
    ) -> list[Found]:
        own: list[ApiRecord] = []
        others: list[ApiRecord] = []
        for item in items:
            is_own = self._owner(caller, item) == caller.project_id
            (own if is_own else others).append(item)
        ownerships = (
            self.ownerships(caller, others, in_project_list)
            if self.ownerships and others
            else [Ownership.FOREIGN] * len(others)
        )
        classified = [
            *((item, Ownership.OWN) for item in own),
            *zip(others, ownerships, strict=True),
        ]
        # Glance may hold one UUID twice, in two letter cases. The project's own wins.
        found: dict[str, Found] = {}
        for item, ownership in sorted(classified, key=operator.itemgetter(1)):
            resource = self._resource(caller, item, ownership)
            found.setdefault(resource.id, Found(resource, item))
        return list(found.values())

    def _resource(
        self, caller: Caller, item: ApiRecord, ownership: Ownership
    ) -> base.Resource:
        return base.Resource(
            item['id'].lower(),
            self._owner(caller, item),
            ownership,
            item.get(self.name_field),
            item.get(self.creator_field or ''),
            tuple(filter(None, self.parent_ids(item))),
            tuple(item.get(self.strings_field or '') or ()),
            tuple((item.get(self.metadata_field or '') or {}).items()),
        )

    def _owner(self, caller: Caller, item: ApiRecord) -> str | None:
        # Cinder may leave out the owner, but only for those who see just their own.
        return item.get(self.owner_field, caller.project_id)


def _with_prefix(
    items: Iterable[ApiRecord], uuid_prefixes: Collection[str]
) -> Iterator[ApiRecord]:
    wanted = set(uuid_prefixes)
    return (
        item
        for item in items
        if wanted.intersection(ids.prefixes_of(item['id'].lower()))
    )
