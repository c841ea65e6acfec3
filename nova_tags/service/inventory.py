"""A project's resources, tagged or not, and the keys and values that it uses."""

import collections
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import (
    filters,
    paging,
    patterns,
    request_budget,
    resource_types,
    rules,
)
from nova_tags.model.records import ResourceKey, Tags, flatten
from nova_tags.providers import lookup, registry
from nova_tags.providers.base import Provider, Resource
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.search import TagSearch
from nova_tags.service.tags import TagService
from nova_tags.store.tags import TagStore

# For each key and each value, how many resources have it in each project.
Summary = dict[str, dict[str, collections.Counter[str]]]


class Entry(NamedTuple):
    resource_key: ResourceKey
    name: str | None
    tags: Tags
    creator_id: str | None
    parent_ids: Sequence[str]


class _ResourceSearch:
    def __init__(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        selectors: Sequence[filters.Filter],
    ) -> None:
        filters.check_limits([*identity, *selectors])
        self.identity = TagSearch(caller, identity)
        self.names = names
        # The tag database can list the resources that meet these.
        self.required = [
            filters.tag_condition(selector)
            for selector in selectors
            if filters.is_tag_filter(selector.name)
        ]
        self._is_selected = filters.selector_predicate(selectors)

    def matches(self, entry: Entry) -> bool:
        return (
            (not self.names or entry.name in self.names)
            and self.identity.matches(entry.resource_key)
            and self._is_selected(entry.tags)
        )


class Inventory:
    """Resources come by type and id. ``after`` is the type and the id of the last."""

    def __init__(self, access: Access, tags: TagService, store: TagStore) -> None:
        self._access = access
        self._tags = tags
        self._store = store

    def resources(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        selectors: Sequence[filters.Filter],
        limit: int,
        marker: str | None,
    ) -> tuple[list[Entry], str | None]:
        """Return a page of resources, and the next page's marker."""
        after = paging.decode(marker, 2) if marker else ['', '']
        self._access.require_read(caller)
        search = _ResourceSearch(caller, identity, names, selectors)
        return paging.take_matching(
            self._candidates(caller, search, after, limit + 1),
            search.matches,
            limit,
            lambda entry: entry.resource_key.position,
            paging.MAX_EXAMINED,
        )

    def all_resources(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        selectors: Sequence[filters.Filter],
    ) -> Iterator[Entry]:
        self._access.require_read(caller)
        search = _ResourceSearch(caller, identity, (), selectors)
        return filter(
            search.matches,
            self._candidates(caller, search, ['', ''], paging.MAX_PAGE_SIZE),
        )

    def _candidates(
        self, caller: Caller, search: _ResourceSearch, after: Sequence[str], needed: int
    ) -> Iterator[Entry]:
        """Yield, as they are needed, at least the resources that match."""
        for provider, start in _remaining_types(search.identity.types, after):
            found = request_budget.throttled(
                self._listed(caller, provider, search, start, needed)
            )
            for batch in paging.growing_batches(found, needed):
                yield from self._with_tags(dict(batch))

    def _listed(
        self,
        caller: Caller,
        provider: Provider,
        search: _ResourceSearch,
        start: str,
        needed: int,
    ) -> Iterator[tuple[ResourceKey, Resource]]:
        prefixes = search.identity.uuid_prefixes
        narrowed: Iterable[Collection[str] | None] = [prefixes]
        if prefixes is None and search.required:
            uuids = self._store.matching(
                caller.scope.project_id,
                provider.name,
                search.required,
                start,
                needed,
            )
            narrowed = paging.growing_batches(uuids, needed)
        for uuid_prefixes in narrowed:
            if caller.scope.is_all_projects:
                for resource in provider.list_owned(
                    caller, uuid_prefixes, start, needed
                ):
                    yield _key(resource.owner, provider, resource), resource
                continue
            for resource in _of_project(
                caller, provider, uuid_prefixes, search.names, start, needed
            ):
                yield _key(caller.project_id, provider, resource), resource

    def owned(
        self,
        caller: Caller,
        search: TagSearch,
        after: Sequence[str],
        needed: int = paging.MAX_PAGE_SIZE,
    ) -> Iterator[Entry]:
        """Yield resources with their owners' tags, as they are needed."""
        self._access.require_read(caller)
        for provider, start in _remaining_types(search.types, after):
            found = provider.list_owned(caller, search.uuid_prefixes, start, needed)
            throttled = request_budget.throttled(found)
            for batch in paging.growing_batches(throttled, needed):
                wanted = {}
                for resource in batch:
                    key = _key(resource.owner, provider, resource)
                    if search.matches(key):
                        wanted[key] = resource
                yield from self._with_tags(wanted)

    def tagged(
        self,
        caller: Caller,
        type_names: Collection[str],
        tag_filters: Sequence[filters.Filter],
        after: Sequence[str],
        batch_size: int,
    ) -> Iterator[tuple[ResourceKey, Tags]]:
        """Yield the live resources that have tags, as they are needed."""
        conditions = tag_filters or [filters.Filter(filters.TAG_KEY, ['*'])]
        for provider, start in _remaining_types(type_names, after):
            name = provider.name
            uuids = self._tags.matching(caller, name, conditions, start, batch_size)
            for batch in paging.batches(uuids, batch_size):
                found = [ResourceKey(caller.project_id, name, uuid) for uuid in batch]
                alive = sorted(lookup.live(caller, found))
                yield from self._store.tags_of(alive).items()

    def parents_tags(self, entry: Entry) -> list[Tags]:
        parents = parent_keys(entry.resource_key, entry.parent_ids)
        return list(self._store.tags_of(parents).values())

    def summary(self, caller: Caller, given: Sequence[filters.Filter]) -> Summary:
        counts: Summary = collections.defaultdict(
            lambda: collections.defaultdict(collections.Counter)
        )
        found, _ = self._tags.search(caller, given, limit=None)
        for tag in flatten(found):
            counts[tag.key][tag.value][tag.project_id] += 1
        return counts

    def in_use(
        self, caller: Caller, key: str | None, after: str | None
    ) -> Iterator[str]:
        """Yield in order a key's values on live resources or, for None, the keys."""
        self._access.require_read(caller)
        for examples in self._store.examples(caller.project_id, key, after):
            yield from self._still_in_use(caller, key, examples)

    def _still_in_use(
        self, caller: Caller, key: str | None, examples: Mapping[str, ResourceKey]
    ) -> list[str]:
        """Only where the example is deleted are the other resources looked at."""
        known = [
            found
            for found in examples.values()
            if found.resource_type in registry.BY_TYPE
        ]
        alive = lookup.live(caller, set(known))
        doubtful = {text for text, example in examples.items() if example not in alive}
        for batch in paging.batches(sorted(doubtful), filters.MAX_FILTER_VALUES - 1):
            texts = list(map(patterns.escape, batch))
            given = [filters.Filter('key', texts)]
            if key is not None:
                given = [
                    filters.Filter('key', [patterns.escape(key)]),
                    filters.Filter('value', texts),
                ]
            counts = self.summary(caller, given)
            doubtful -= counts.keys() if key is None else counts[key].keys()
        return [text for text in examples if text not in doubtful]

    def _with_tags(self, found: Mapping[ResourceKey, Resource]) -> Iterator[Entry]:
        for resource_key, tags in self._store.tags_of(found.keys()).items():
            resource = found[resource_key]
            yield Entry(
                resource_key,
                resource.name,
                tags,
                resource.creator_id,
                resource.parent_ids,
            )


def _key(project_id: str | None, provider: Provider, resource: Resource) -> ResourceKey:
    return ResourceKey(project_id or '', provider.name, resource.id)


def _of_project(
    caller: Caller,
    provider: Provider,
    uuid_prefixes: Collection[str] | None,
    names: Collection[str],
    start: str,
    needed: int,
) -> Iterable[Resource]:
    """Only a search by name, id or tag also finds what is shared with the project."""
    if uuid_prefixes is not None:
        resources = sorted(provider.list_resources(caller, uuid_prefixes))
    elif names:
        resources = sorted(provider.find_by_name(caller, names))
    else:
        return provider.list_owned(caller, None, start, needed)
    offers = lookup.untagged_offers(caller, provider, resources)
    unwanted = offers.difference(uuid_prefixes or ())
    return [
        resource
        for resource in resources
        if resource.id > start and resource.id not in unwanted
        if resource.owner == caller.project_id or resource.shared
        if not names or resource.name in names
    ]


def parent_keys(child: ResourceKey, parent_ids: Iterable[str]) -> list[ResourceKey]:
    """Only the child's own project counts: a port can be on another's server."""
    parent_type = resource_types.TYPES[child.resource_type].parent or ''
    return [
        ResourceKey(child.project_id, parent_type, parent_id)
        for parent_id in parent_ids
        if not rules.UNSTORABLE.search(parent_id)
    ]


def _remaining_types(
    type_names: Collection[str], after: Sequence[str]
) -> Iterator[tuple[Provider, str]]:
    """Yield each provider that is still to be listed, with the id to start after."""
    last_type, last_id = after
    for name in sorted(type_names):
        if name >= last_type:
            yield registry.BY_TYPE[name], last_id if name == last_type else ''
