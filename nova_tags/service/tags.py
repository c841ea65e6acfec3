"""Reading, changing and searching tags. Every method authorises its caller."""

import collections
import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from nova_tags import policy
from nova_tags.model import errors, filters, paging, request_budget, rules
from nova_tags.model.records import Change, ResourceKey, Tags, flatten
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.providers.lookup import Reference
from nova_tags.service.access import Access
from nova_tags.service.enforcement import WriteValidator
from nova_tags.service.search import TagSearch
from nova_tags.service.writer import Writer
from nova_tags.store.tags import TagStore

# The resources to read first for a page: with eight tags each, they fill the largest.
_FIRST_BATCH = paging.MAX_PAGE_SIZE // 8 + 1

_LiveCheck = Callable[[Collection[ResourceKey]], set[ResourceKey]]


class TagService:
    def __init__(self, access: Access, store: TagStore, writer: Writer) -> None:
        self._access = access
        self._store = store
        self._writer = writer

    def show(self, caller: Caller, reference: Reference) -> tuple[ResourceKey, Tags]:
        resource_keys = lookup.resolve_all(self._access.as_reader(caller), [reference])
        return self._store.tags_of(resource_keys).popitem()

    def change(
        self,
        caller: Caller,
        references: Sequence[Reference],
        edit: rules.Edit,
        skip_missing: bool = False,
    ) -> list[Change]:
        """Make the edit to every resource, or to none."""
        caller = self._access.as_writer(caller)
        write_context = self._access.write_context(caller, edit)
        if skip_missing:
            resource_keys = list(lookup.resolve(caller, references).values())
        else:
            resource_keys = lookup.resolve_all(caller, references)
        return self._writer.write(write_context, resource_keys, lambda *_: edit).changes

    def change_each(
        self,
        caller: Caller,
        edits: Sequence[tuple[Reference, rules.Edit]],
        dry_run: bool = False,
    ) -> list[errors.TagError | None]:
        """Make each edit that can be made, in turn. Return why not, for each one."""
        caller = self._access.as_writer(caller)
        found = lookup.resolve(caller, [reference for reference, _ in edits])
        refusals: list[errors.TagError | None] = [None] * len(edits)
        positions = collections.defaultdict(list)
        for position, (reference, _) in enumerate(edits):
            if reference in found:
                positions[found[reference]].append(position)
            else:
                refusals[position] = lookup.not_found([reference])

        def plan(
            validator: WriteValidator, resource_key: ResourceKey, tags: Tags
        ) -> rules.Edit:
            after = tags
            for position in positions[resource_key]:
                try:
                    after = validator.validate(resource_key, after, edits[position][1])
                    refusals[position] = None
                except errors.TagError as error:
                    refusals[position] = error
            return rules.Edit.between(tags, after)

        write = self._writer.preview if dry_run else self._writer.write
        write(self._access.write_context(caller), positions, plan)
        return refusals

    def change_where_possible(
        self, caller: Caller, references: Sequence[Reference], edit: rules.Edit
    ) -> dict[Reference, errors.TagError]:
        """Make one edit wherever it can be made; return why not, for the others."""
        self._access.write_context(self._access.as_writer(caller), edit)
        refusals = self.change_each(
            caller, [(reference, edit) for reference in references]
        )
        return {
            reference: refusal
            for reference, refusal in zip(references, refusals, strict=True)
            if refusal
        }

    def search(
        self,
        caller: Caller,
        given: Sequence[filters.Filter],
        limit: int | None,
        marker: str | None = None,
    ) -> tuple[Iterable[tuple[ResourceKey, Tags]], str | None]:
        """Return the tags that pass every filter, and the next page's marker.

        The limit counts tags. Without one, they are read only as they are consumed.
        """
        self._access.require_read(caller)
        filters.check_limits(given)
        after = paging.decode(marker, 4) if marker else None
        search = TagSearch(caller, given)
        project_id, until = caller.scope.project_id, None
        if limit and search.needs_window:
            until = self._store.window_end(project_id, search.types, after)
        batches = self._store.scan(
            project_id,
            search.types,
            search.uuid_prefixes,
            search.conditions,
            after,
            batch_size=min(limit + 1, _FIRST_BATCH) if limit else paging.BATCH_SIZE,
            until=until,
        )
        live: _LiveCheck = functools.partial(lookup.live, caller)
        if caller.scope.is_all_projects and not limit:
            live = lookup.CloudWideCheck(caller).live
        found = (
            tagged
            for batch in request_budget.throttled(batches)
            for tagged in _of_live_resources(live, batch, search)
        )
        if not limit:
            return found, None
        tags, marker = paging.take(flatten(found), limit, lambda tag: tag.position)
        if until and not marker:
            marker = paging.encode(until)
        page: dict[ResourceKey, Tags] = {}
        for tag in tags:
            page.setdefault(tag.resource_key, {})[tag.key] = tag.value
        return page.items(), marker

    def select(
        self, caller: Caller, type_name: str, selectors: Sequence[filters.Filter]
    ) -> filters.Selection:
        self._access.require_read(caller)
        filters.check_limits(selectors)
        matching = functools.partial(
            self._store.matching, caller.scope.project_id, type_name
        )
        required = []
        excluded: set[str] = set()
        for name, values in selectors:
            positive = filters.Filter(name.removeprefix(filters.NEGATION), values)
            if name == positive.name:
                required.append(filters.tag_condition(positive))
            else:
                excluded.update(matching([filters.tag_condition(positive)]))
        included = set(matching(required)) - excluded if required else None
        return filters.Selection(included, excluded)

    def matching(
        self,
        caller: Caller,
        type_name: str,
        tag_filters: Sequence[filters.Filter],
        after: str,
        batch_size: int,
    ) -> Iterator[str]:
        """Yield UUIDs in order, as they are needed; deleted resources' too."""
        conditions = [filters.tag_condition(given) for given in tag_filters]
        self._access.require(caller, policy.READ)
        return self._store.matching(
            caller.project_id, type_name, conditions, after, batch_size
        )

    def tags_of(
        self, caller: Caller, type_name: str, uuids: Collection[str]
    ) -> dict[str, Tags]:
        """Return the caller's own tags on resources that it has already found."""
        self._access.require(caller, policy.READ)
        wanted = [ResourceKey(caller.project_id, type_name, uuid) for uuid in uuids]
        found = self._store.tags_of(wanted)
        return {resource.resource_id: tags for resource, tags in found.items()}


def _of_live_resources(
    live: _LiveCheck, found: Mapping[ResourceKey, Tags], search: TagSearch
) -> list[tuple[ResourceKey, Tags]]:
    alive = live(list(filter(search.matches, found)))
    return [(resource, tags) for resource, tags in found.items() if resource in alive]
