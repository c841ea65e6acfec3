"""Reading, changing and searching tags, for a caller."""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from nova_tags import policy
from nova_tags.model import errors, filters, paging, rules, work
from nova_tags.model.records import Change, Holder, Tag, Tags, flattened
from nova_tags.resources import base, lookup
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.judge import Author, Judge
from nova_tags.service.search import TagSearch
from nova_tags.service.writer import Writer
from nova_tags.store import sql
from nova_tags.store.tags import TagStore

# The holders to read first for a page: with eight tags each, they fill the largest.
_FIRST_BATCH = paging.MAX_PAGE_SIZE // 8 + 1


class TagService:
    def __init__(self, access: Access, store: TagStore, writer: Writer) -> None:
        self._access = access
        self._store = store
        self._writer = writer

    def show(self, caller: Caller, reference: lookup.Reference) -> tuple[Holder, Tags]:
        self._access.require(caller, policy.READ)
        all_projects = self._access.has_privilege(caller, policy.READ_ALL_PROJECTS)
        holders = lookup.resolve_all(caller, [reference], all_projects)
        return self._store.tags_of(holders).popitem()

    def check(self, caller: Caller, edit: rules.Edit) -> Author:
        """Refuse an edit that the caller could make to no resource."""
        self._access.require(caller, policy.WRITE)
        author = self._access.author(caller)
        author.check(edit)
        return author

    def change(
        self,
        caller: Caller,
        references: Sequence[lookup.Reference],
        edit: rules.Edit,
        skip_missing: bool = False,
    ) -> list[Change]:
        """Make the edit to every resource, or to none."""
        author = self.check(caller, edit)
        all_projects = self._access.has_privilege(caller, policy.WRITE_ALL_PROJECTS)
        if skip_missing:
            holders = list(lookup.resolve(caller, references, all_projects).values())
        else:
            holders = lookup.resolve_all(caller, references, all_projects)
        return self._writer.write(author, holders, lambda *_: edit).changes

    def change_each(
        self, caller: Caller, references: Sequence[lookup.Reference], edit: rules.Edit
    ) -> dict[lookup.Reference, errors.TagError]:
        """Make the edit wherever it can be made; return why not, for the others."""
        author = self.check(caller, edit)
        found = lookup.resolve(caller, references)
        failed: dict[lookup.Reference, errors.TagError] = {
            each: lookup.not_found([each]) for each in references if each not in found
        }

        def plan(judge: Judge, holder: Holder, tags: Tags) -> rules.Edit:
            try:
                judge.admit(holder, tags, edit)
            except errors.TagError as error:
                refused[holder] = error
                return rules.Edit()
            refused.pop(holder, None)
            return edit

        refused: dict[Holder, errors.TagError] = {}
        self._writer.write(author, found.values(), plan)
        return failed | {r: refused[h] for r, h in found.items() if h in refused}

    def rehearse(
        self, caller: Caller, edits: Sequence[tuple[lookup.Reference, rules.Edit]]
    ) -> list[errors.TagError | None]:
        """Return why each edit would be refused, if they were made in turn."""
        author = self.check(caller, rules.Edit())
        all_projects = self._access.has_privilege(caller, policy.WRITE_ALL_PROJECTS)
        found = lookup.resolve(caller, [each for each, _ in edits], all_projects)
        judge = self._writer.judge(author, {h.project_id for h in found.values()})
        held = self._store.tags_of(found.values())
        refusals: list[errors.TagError | None] = []
        for reference, edit in edits:
            try:
                if not (holder := found.get(reference)):
                    raise lookup.not_found([reference])
                held[holder] = judge.admit(holder, held[holder], edit)
                refusals.append(None)
            except errors.TagError as error:
                refusals.append(error)
        return refusals

    def check_store(self) -> None:
        self._store.ping()

    def list_tags(
        self,
        caller: Caller,
        given: Sequence[filters.Filter],
        limit: int | None,
        marker: str | None = None,
        all_projects: bool = False,
    ) -> tuple[Iterator[Tag], str | None]:
        """Return the tags that pass every filter, and the next page's marker.

        Without a limit, they are read only as the iterator is consumed.
        """
        held, marker = self.list_held(caller, given, limit, marker, all_projects)
        return flattened(held), marker

    def list_held(
        self,
        caller: Caller,
        given: Sequence[filters.Filter],
        limit: int | None,
        marker: str | None = None,
        all_projects: bool = False,
    ) -> tuple[Iterable[tuple[Holder, Tags]], str | None]:
        """Return what ``list_tags`` does, holder by holder. The limit counts tags."""
        project_id = self._access.scope(caller, all_projects)
        filters.check_limits(given)
        after = paging.decode(marker, 4) if marker else None
        search = TagSearch(caller, given)
        batches = self._store.scan_holders(
            project_id,
            search.types,
            search.stems,
            search.conditions,
            after,
            batch_size=min(limit + 1, _FIRST_BATCH) if limit else sql.BATCH_SIZE,
        )
        held = (
            each
            for batch in work.paced(batches)
            for each in _of_live_resources(caller, batch, search, all_projects)
        )
        if not limit:
            return held, None
        tags, marker = paging.take(flattened(held), limit, lambda tag: tag.position)
        page: dict[Holder, Tags] = {}
        for tag in tags:
            page.setdefault(Holder._make(tag[:3]), {})[tag.key] = tag.value
        return page.items(), marker

    def select(
        self,
        caller: Caller,
        resource_type: base.ResourceType,
        selectors: Sequence[filters.Filter],
        all_projects: bool = False,
    ) -> filters.Selection:
        project_id = self._access.scope(caller, all_projects)
        filters.check_limits(selectors)
        matching = functools.partial(
            self._store.matching, project_id, resource_type.name
        )
        required = []
        excluded: set[str] = set()
        for name, values in selectors:
            positive = filters.Filter(name.removeprefix(filters.NEGATION), values)
            if name == positive.name:
                required.append(filters.tag_condition(positive))
            else:
                excluded.update(matching([filters.tag_condition(positive)]))
        return filters.Selection(
            set(matching(required)) - excluded if required else None, excluded
        )

    def matching(
        self,
        caller: Caller,
        resource_type: base.ResourceType,
        tag_filters: Sequence[filters.Filter],
        after: str,
        batch_size: int,
    ) -> Iterator[str]:
        """Yield UUIDs in order, as they are needed; deleted resources' too."""
        conditions = [filters.tag_condition(each) for each in tag_filters]
        project_id = self._access.scope(caller, all_projects=False)
        return self._store.matching(
            project_id, resource_type.name, conditions, after, batch_size
        )

    def tags_of(
        self, caller: Caller, resource_type: base.ResourceType, uuids: Collection[str]
    ) -> dict[str, Tags]:
        """Return the caller's own tags on resources that it has already found."""
        self._access.require(caller, policy.READ)
        holders = [
            Holder(caller.project_id, resource_type.name, uuid) for uuid in uuids
        ]
        return {h.resource_id: tags for h, tags in self._store.tags_of(holders).items()}

    def tagged(
        self, project_id: str | None, type_name: str, uuids: Collection[str]
    ) -> set[str]:
        holders = [Holder(project_id or '', type_name, uuid) for uuid in uuids]
        held = self._store.tags_of(holders)
        return {holder.resource_id for holder, tags in held.items() if tags}

    def held_by(self, holders: Collection[Holder]) -> dict[Holder, Tags]:
        """For other services, which have authorised the caller themselves."""
        return self._store.tags_of(holders)


def _of_live_resources(
    caller: Caller, held: Mapping[Holder, Tags], search: TagSearch, all_projects: bool
) -> list[tuple[Holder, Tags]]:
    alive = lookup.live(caller, list(filter(search.wants, held)), all_projects)
    return [(holder, tags) for holder, tags in held.items() if holder in alive]
