"""A project's resources, tagged or not, and the keys and values that it uses."""

import collections
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from nova_tags.model import filters, paging, work
from nova_tags.model.records import Holder, Tags
from nova_tags.resources import base, lookup, types
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.search import TagSearch
from nova_tags.service.tags import TagService
from nova_tags.store import sql

# For each key and each value, how many resources have it in each project.
Summary = dict[str, dict[str, collections.Counter[str]]]


class Entry(NamedTuple):
    holder: Holder
    name: str | None
    tags: Tags


class Inventory:
    def __init__(self, access: Access, tags: TagService) -> None:
        self._access = access
        self._tags = tags

    def resources(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        names: Collection[str],
        tag_filters: Sequence[filters.Filter],
        limit: int,
        marker: str | None,
        all_projects: bool = False,
    ) -> tuple[list[Entry], str | None]:
        """Return a page of resources by type and id, and the next page's marker.

        What is only shared with the project is left out unless the filters pick it
        out, by its id, its name or a tag that it has. A search for the untagged would
        find it all.
        """
        self._access.scope(caller, all_projects)
        filters.check_limits([*identity, *tag_filters])
        search = TagSearch(caller, identity)
        after = tuple(paging.decode(marker, 2)) if marker else ('', '')

        def of_type(each_type: base.ResourceType) -> Iterator[Entry]:
            selection = self._tags.select(caller, each_type, tag_filters)
            stems = search.stems if selection.included is None else selection.included
            if names and stems is None:
                listed = list(work.paced(each_type.called(caller, names)))
            else:
                listed = list(work.paced(each_type.named(caller, stems)))
            unwanted = lookup.unsolicited(caller, each_type, listed) - (stems or set())
            found = [
                (holder, each.name)
                for each in listed
                if each.id not in unwanted
                if each.owner == caller.project_id or (each.shared and (names or stems))
                if selection.holds(each.id) and (not names or each.name in names)
                if (each_type.name, each.id) > after
                if search.wants(
                    holder := Holder(caller.project_id, each_type.name, each.id)
                )
            ]
            for batch in paging.batches(sorted(found), sql.BATCH_SIZE):
                held = self._tags.tags_of(
                    caller, each_type, [h.resource_id for h, _ in batch]
                )
                yield from (Entry(h, name, held[h.resource_id]) for h, name in batch)

        if all_projects:
            selects = filters.selecting(tag_filters)
            entries = (
                each
                for each in self.owned(caller, search, after, all_projects)
                if selects(each.tags) and (not names or each.name in names)
            )
        else:
            entries = (
                entry
                for name in sorted(search.types)
                if name >= after[0]
                for entry in of_type(types.TYPES[name])
            )
        return paging.take(entries, limit, lambda entry: entry.holder[1:])

    def owned(
        self,
        caller: Caller,
        search: TagSearch,
        after: Sequence[str],
        all_projects: bool,
    ) -> Iterator[Entry]:
        """Yield resources with their owners' tags, by type and id, as needed."""
        self._access.scope(caller, all_projects)
        for name in sorted(each for each in search.types if each >= after[0]):
            start = after[1] if name == after[0] else ''
            found = types.TYPES[name].in_order(
                caller, search.stems, all_projects, start
            )
            for batch in paging.batches(work.paced(found), sql.BATCH_SIZE):
                names = {Holder(r.owner or '', name, r.id): r.name for r in batch}
                held = self._tags.held_by(list(filter(search.wants, names)))
                yield from (Entry(h, names[h], tags) for h, tags in held.items())

    def tagged(
        self,
        caller: Caller,
        type_names: Collection[str],
        tag_filters: Sequence[filters.Filter],
        after: Sequence[str],
        batch_size: int,
    ) -> Iterator[tuple[Holder, Tags]]:
        """Yield the live resources that have tags, by type and id, as needed."""
        conditions = tag_filters or [filters.Filter('tag-key', ['*'])]
        for name in sorted(each for each in type_names if each >= after[0]):
            kind, start = types.TYPES[name], after[1] if name == after[0] else ''
            uuids = self._tags.matching(caller, kind, conditions, start, batch_size)
            for batch in paging.batches(uuids, batch_size):
                holders = [Holder(caller.project_id, name, each) for each in batch]
                alive = sorted(lookup.live(caller, holders, all_projects=False))
                held = self._tags.tags_of(caller, kind, [h.resource_id for h in alive])
                yield from ((each, held[each.resource_id]) for each in alive)

    def summary(
        self, caller: Caller, given: Sequence[filters.Filter], all_projects: bool
    ) -> Summary:
        counts: Summary = collections.defaultdict(
            lambda: collections.defaultdict(collections.Counter)
        )
        tags, _ = self._tags.list_tags(caller, given, None, all_projects=all_projects)
        for tag in tags:
            counts[tag.key][tag.value][tag.project_id] += 1
        return counts
