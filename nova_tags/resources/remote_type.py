"""Resource types that live in another service's REST collection."""

import dataclasses
import itertools
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from nova_tags.backends import remote, services
from nova_tags.backends.remote import Item, Query
from nova_tags.model import ids, paging
from nova_tags.model.records import Holder
from nova_tags.resources import base
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller

# Up to this many, a request for each is worth a cost that no project's size changes.
_FETCH_SINGLY = 16
_MOST_NAMES = 5
_MOST_COMPLETED = 100


class Found(NamedTuple):
    resource: base.Resource
    # The service's own record.
    item: Item


@dataclasses.dataclass(frozen=True, eq=False)
class RemoteType(base.ResourceType):
    """Asks for what is near the project first, and further only for what is missing."""

    service: services.Service
    path: str
    owner_field: str = 'project_id'
    # Together, these list the project's own and what is shared with it.
    near: Callable[[Caller], Iterable[Query]] = lambda caller: [{}]
    # Together, these list everything that the caller can see.
    far: Sequence[Query] = ({},)
    # Whether something that only ``far`` lists can be shared with the project.
    shares_from_afar: bool = False
    # The collection is an extension's, which a cloud may lack.
    is_optional: bool = False
    # A part of every query.
    always: Query = dataclasses.field(default_factory=dict)
    # How to ask the collection for given UUIDs, if it can do that.
    id_query: Callable[[Sequence[str]], Query] | None = None
    # The collection can be asked for an exact ``name``.
    has_name_filter: bool = False
    # How to ask for it in order of UUID, if ``near`` is one query.
    sorting: Query | None = None
    # The same, if ``far`` is one query.
    far_sorting: Query | None = None
    # The standing of each of other projects' items, given whether ``near`` listed
    # them. That the caller sees one does not tell: an admin sees everything.
    standings: Callable[[Caller, Sequence[Item], bool], Iterable[Standing]] | None = (
        None
    )

    @property
    def asks(self) -> str:
        return self.service.name

    @property
    def can_be_shared(self) -> bool:
        return self.standings is not None

    def with_fields(self, *names: str) -> 'RemoteType':
        """Return this type, asking for these fields of its records too."""
        always = {**self.always, 'fields': [*self.always['fields'], *names]}
        return dataclasses.replace(self, always=always)

    def items(self, caller: Caller, uuids: Collection[str] | None) -> dict[str, Item]:
        return {each.resource.id: each.item for each in self.records(caller, uuids)}

    def is_served(self, caller: Caller) -> bool:
        return not caller.remote.catalog_lacks(self.service)

    def find(
        self, caller: Caller, stems: Collection[str], all_projects: bool
    ) -> list[base.Resource]:
        return [each.resource for each in self.records(caller, stems, all_projects)]

    def named(
        self, caller: Caller, stems: Collection[str] | None
    ) -> list[base.Resource]:
        return [each.resource for each in self.records(caller, stems)]

    def everywhere(self, caller: Caller, after: str) -> Iterable[base.Resource]:
        def resource(item: Item) -> base.Resource:
            uuid, owner = item['id'].lower(), self._owner(caller, item)
            return base.Resource(uuid, owner, Standing.FOREIGN, item.get('name'))

        # A service refuses the marker of something that is deleted.
        if self.far_sorting and (not after or self._exists(caller, after)):
            marker = {'marker': after} if after else {}
            queries = [{**each, **self.far_sorting, **marker} for each in self.far]
            return map(resource, self._list(caller, queries))
        found = {each.id: each for each in map(resource, self._list(caller, self.far))}
        return sorted(each for each in found.values() if each.id > after)

    def records(
        self, caller: Caller, stems: Collection[str] | None, all_projects: bool = False
    ) -> list[Found]:
        """Return what the stems name or, if they are None, all that is near."""
        if stems is None:
            return self.listed(caller, self.near(caller))
        if not self.shares_from_afar:
            stems = self._completed(caller, stems)
            if self._is_one_request(stems):
                return self._from_afar(caller, stems)
            if self.id_query and all(map(ids.is_uuid, stems)):
                return self._many_by_uuid(caller, stems, all_projects)
        # No service can search for the start of a UUID, so an EC2 id needs a list.
        near = self._list(caller, self._narrowed(self.near(caller), stems))
        found = self._judged(caller, _named(near, stems), is_near=True)
        missing = set(stems).difference(*(ids.stems_of(f.resource.id) for f in found))
        if missing and (all_projects or self.shares_from_afar):
            found += self._from_afar(caller, missing)
        return found

    def pages(self, caller: Caller, after: str, size: int) -> Iterator[list[Found]]:
        """Yield all that is near and comes after a UUID, the lower UUIDs first."""
        # A service refuses the marker of something that is deleted.
        if not self.sorting or (after and not self._can_follow(caller, after)):
            yield self.records(caller, None)
            return
        marker = {'marker': after} if after else {}
        queries = [{**each, **self.sorting, **marker} for each in self.near(caller)]
        for batch in paging.batches(self._list(caller, queries, size), size):
            yield self._judged(caller, batch, is_near=True)

    def called(self, caller: Caller, names: Collection[str]) -> list[base.Resource]:
        # A service's database may fail on other text.
        are_plain = all(re.fullmatch(r'[ -~]{1,255}', each) for each in names)
        if not (self.has_name_filter and are_plain and len(names) <= _MOST_NAMES):
            return self.named(caller, None)
        queries = [{**q, 'name': name} for q in self.near(caller) for name in names]
        return [each.resource for each in self.listed(caller, queries)]

    def listed(
        self, caller: Caller, queries: Iterable[Query], is_near: bool = True
    ) -> list[Found]:
        return self._judged(caller, self._list(caller, queries), is_near)

    def require_listing(self, caller: Caller) -> None:
        """Raise if the service would refuse the caller a list."""
        next(self._list(caller, [{}], page_size=1), None)

    def gone(self, admin: Caller, holders: Collection[Holder]) -> list[Holder]:
        def is_kept(holder: Holder, item: Item | None) -> bool:
            return item is not None and (
                self.can_be_shared
                or item.get(self.owner_field) in (None, holder.project_id)
            )

        uuids = {each.resource_id for each in holders}
        listed = {each['id'].lower(): each for each in self._anywhere(admin, uuids)}
        # A list may be old, and misses what is made or moved while it is paged through.
        return [
            each
            for each in holders
            if not is_kept(each, listed.get(each.resource_id))
            and not is_kept(each, self._one(admin.remote.probe, each.resource_id))
        ]

    def _can_follow(self, caller: Caller, marker: str) -> bool:
        return _is_plain_uuid(marker) and bool(self.records(caller, [marker]))

    def _exists(self, caller: Caller, marker: str) -> bool:
        return _is_plain_uuid(marker) and bool(self._one(caller.remote.get, marker))

    def _completed(self, caller: Caller, stems: Collection[str]) -> Collection[str]:
        """Return whole UUIDs if the store knows them all, which saves a list.

        Sound only where the service makes up the UUIDs, so that no two start alike.
        """
        short = {each for each in stems if not ids.is_uuid(each)}
        if not 0 < len(short) <= _MOST_COMPLETED:
            return stems
        known = caller.known(self.name, short)
        if short != {each[: ids.STEM_LENGTH] for each in known}:
            return stems
        return set(stems) - short | known

    def _many_by_uuid(
        self, caller: Caller, uuids: Collection[str], all_projects: bool
    ) -> list[Found]:
        """One list does, unless the project is much larger than the request."""
        most = min(2 * len(uuids), remote.PAGE_SIZE)
        listed = self._list(caller, self.near(caller), most)
        first = list(itertools.islice(listed, 2 * len(uuids)))
        found = self._judged(caller, _named(first, uuids), is_near=True)
        if all_projects or len(first) >= 2 * len(uuids):
            missing = set(uuids) - {each.resource.id for each in found}
            found += self._from_afar(caller, missing)
        return found

    def _is_one_request(self, stems: Collection[str]) -> bool:
        if not all(map(ids.is_uuid, stems)):
            return False
        if self.id_query:
            return len(list(remote.queries_for(stems, self.id_query))) <= 1
        return len(stems) <= _FETCH_SINGLY

    def _narrowed(
        self, queries: Iterable[Query], stems: Collection[str]
    ) -> Iterable[Query]:
        if self.id_query and self._is_one_request(stems):
            return [{**each, **self.id_query(sorted(stems))} for each in queries]
        return queries

    def _from_afar(self, caller: Caller, stems: Collection[str]) -> list[Found]:
        items = _named(self._anywhere(caller, stems), stems)
        return self._judged(caller, items, is_near=False)

    def _anywhere(self, caller: Caller, stems: Collection[str]) -> Iterable[Item]:
        if self.id_query and all(map(ids.is_uuid, stems)):
            by_id = remote.queries_for(stems, self.id_query)
            return self._list(caller, [{**f, **q} for q in by_id for f in self.far])
        if self._is_one_request(stems):
            return filter(None, (self._one(caller.remote.get, each) for each in stems))
        return self._list(caller, self.far)

    def _one(
        self, ask: Callable[[services.Service, str], Item | None], uuid: str
    ) -> Item | None:
        answer = ask(self.service, f'{self.path.removesuffix("/detail")}/{uuid}')
        # Only Glance does not wrap a record in an object of one key.
        return answer if not answer or 'id' in answer else next(iter(answer.values()))

    def _list(
        self,
        caller: Caller,
        queries: Iterable[Query],
        page_size: int = remote.PAGE_SIZE,
    ) -> Iterator[Item]:
        for query in queries:
            yield from caller.remote.list(
                self.service,
                self.path,
                {**self.always, **query},
                page_size,
                self.is_optional,
            )

    def _judged(
        self, caller: Caller, items: Iterable[Item], is_near: bool
    ) -> list[Found]:
        own: list[Item] = []
        others: list[Item] = []
        for item in items:
            is_own = self._owner(caller, item) == caller.project_id
            (own if is_own else others).append(item)
        standings = (
            self.standings(caller, others, is_near)
            if self.standings and others
            else [Standing.FOREIGN] * len(others)
        )
        judged = [
            *((item, Standing.OWN) for item in own),
            *zip(others, standings, strict=True),
        ]
        # Glance may hold one UUID twice, in two letter cases. The nearest is kept.
        found: dict[str, Found] = {}
        for item, standing in sorted(judged, key=operator.itemgetter(1)):
            uuid, owner = item['id'].lower(), self._owner(caller, item)
            resource = base.Resource(uuid, owner, standing, item.get('name'))
            found.setdefault(uuid, Found(resource, item))
        return list(found.values())

    def _owner(self, caller: Caller, item: Item) -> str | None:
        # Cinder may leave out the owner, but only for those who see just their own.
        return item.get(self.owner_field, caller.project_id)


def _is_plain_uuid(text: str) -> bool:
    parsed = ids.parse(text)
    return bool(parsed and parsed.prefix is None and parsed.stem == text)


def _named(items: Iterable[Item], stems: Collection[str]) -> Iterator[Item]:
    wanted = set(stems)
    return (i for i in items if wanted.intersection(ids.stems_of(i['id'].lower())))
