"""A project's resources, tagged or not, and the keys and values that it uses."""

import collections
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import filters, paging, request_budget, resource_types, rules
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
        entries = self._matching(caller, identity, names, selectors, after)
        return paging.take(entries, limit, lambda entry: entry.resource_key.position)

    def sorted_resources(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        selectors: Sequence[filters.Filter],
        name_part: str,
        by_type: bool,
    ) -> list[Entry]:
        """Return all that match, by name. No service can sort them for us."""
        wanted = name_part.casefold()

        def name(entry: Entry) -> str:
            return (entry.name or entry.resource_key.resource_id).casefold()

        def order(entry: Entry) -> tuple[str, str, ResourceKey]:
            label = resource_types.TYPES[entry.resource_key.resource_type].label
            return label if by_type else '', name(entry), entry.resource_key

        entries = self._matching(caller, identity, (), selectors, ['', ''])
        return sorted((entry for entry in entries if wanted in name(entry)), key=order)

    def _matching(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        selectors: Sequence[filters.Filter],
        after: Sequence[str],
    ) -> Iterator[Entry]:
        self._access.require_read(caller)
        filters.check_limits([*identity, *selectors])
        search = TagSearch(caller, identity)
        if caller.scope.is_all_projects:
            is_selected = filters.selector_predicate(selectors)
            return (
                entry
                for entry in self.owned(caller, search, after)
                if is_selected(entry.tags) and (not names or entry.name in names)
            )
        return (
            entry
            for provider, start in _remaining_types(search.types, after)
            for entry in self._of_project(
                caller, provider, search, names, selectors, start
            )
        )

    def owned(
        self, caller: Caller, search: TagSearch, after: Sequence[str]
    ) -> Iterator[Entry]:
        """Yield resources with their owners' tags, as they are needed."""
        self._access.require_read(caller)
        for provider, start in _remaining_types(search.types, after):
            found = provider.list_owned(caller, search.uuid_prefixes, start)
            throttled = request_budget.throttled(found)
            for batch in paging.batches(throttled, paging.BATCH_SIZE):
                wanted = {}
                for resource in batch:
                    key = ResourceKey(resource.owner or '', provider.name, resource.id)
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

    def _of_project(
        self,
        caller: Caller,
        provider: Provider,
        search: TagSearch,
        names: Collection[str],
        selectors: Sequence[filters.Filter],
        start: str,
    ) -> Iterator[Entry]:
        selection = self._tags.select(caller, provider.name, selectors)
        included = selection.included
        prefixes = search.uuid_prefixes if included is None else included
        # Or a search for the untagged would find all that is shared with the project.
        wants_shared = bool(names or prefixes)
        resources: Iterable[Resource]
        unwanted: set[str] = set()
        if names or provider.can_be_shared:
            if names and prefixes is None:
                listed = provider.find_by_name(caller, names)
            else:
                listed = provider.list_resources(caller, prefixes)
            resources = sorted(request_budget.throttled(listed))
            offers = lookup.untagged_offers(caller, provider, resources)
            unwanted = offers - (prefixes or set())
        else:
            # As they are needed, so that a page does not load the whole project.
            resources = request_budget.throttled(
                provider.list_owned(caller, prefixes, start)
            )

        def matching() -> Iterator[tuple[ResourceKey, Resource]]:
            for resource in resources:
                key = ResourceKey(caller.project_id, provider.name, resource.id)
                is_own = resource.owner == caller.project_id
                if resource.id <= start or resource.id in unwanted:
                    continue
                if not (is_own or (resource.shared and wants_shared)):
                    continue
                if names and resource.name not in names:
                    continue
                if selection.includes(resource.id) and search.matches(key):
                    yield key, resource

        for batch in paging.batches(matching(), paging.BATCH_SIZE):
            yield from self._with_tags(dict(batch))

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
