"""Who changed what, what a resource had at some time, and taking a request back."""

import datetime
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from nova_tags import policy
from nova_tags.model import errors, filters, history, paging, patterns, rules, times
from nova_tags.model.history import Record
from nova_tags.model.records import Holder, Tags
from nova_tags.resources import lookup, types
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.search import TagSearch
from nova_tags.service.tags import TagService
from nova_tags.service.writer import Writer
from nova_tags.store.history import HistoryStore, Query

# One transaction takes them all back.
MAX_UNDONE = 50_000
_MOST_CONFLICTS_NAMED = 20


class Undone(NamedTuple):
    records: list[Record]
    # The keys that were left alone, as their resources are gone.
    skipped: list[tuple[Holder, str]]


class HistoryService:
    def __init__(
        self, access: Access, store: HistoryStore, tags: TagService, writer: Writer
    ) -> None:
        self._access = access
        self._store = store
        self._tags = tags
        self._writer = writer

    def search(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        *,
        keys: Sequence[str],
        user_ids: Sequence[str],
        request_ids: Sequence[str],
        since: datetime.datetime | None,
        until: datetime.datetime | None,
        all_projects: bool,
        limit: int,
        marker: str | None,
    ) -> tuple[list[Record], str | None]:
        """Return a page of changes, newest first, and the next page's marker."""
        project_id = self._access.scope(caller, all_projects)
        rest = filters.Filter('', [*keys, *user_ids, *request_ids])
        filters.check_limits([*identity, rest])
        search = TagSearch(caller, identity)
        query = Query(
            project_id,
            search.types,
            search.stems,
            patterns.AnyOf(keys) if keys else None,
            _storable(user_ids) if user_ids else None,
            _storable(request_ids) if request_ids else None,
            since,
            until,
        )
        found = self._store.search(query, _number_in(marker), limit + 1)
        return paging.take(
            (each for each in found if search.wants(each.holder)),
            limit,
            lambda each: [str(each.number)],
        )

    def tags_at(
        self, caller: Caller, reference: lookup.Reference, moment: datetime.datetime
    ) -> tuple[Holder, Tags]:
        holder = self._holder(caller, reference)
        # The tags first: a change that comes between the two reads is then rewound.
        tags = self._tags.held_by([holder])[holder]
        project_id, type_name, uuid = holder
        query = Query(project_id, [type_name], [uuid], since=moment)
        later = [each for each in self._store.search(query) if each.changed_at > moment]
        self.require_kept(moment)
        return holder, history.rewound(tags, later)

    def undo(self, caller: Caller, request_id: str) -> Undone:
        author = self._tags.check(caller, rules.Edit())
        all_projects = self._access.has_privilege(caller, policy.WRITE_ALL_PROJECTS)
        query = Query(
            None if all_projects else caller.project_id,
            request_ids=_storable([request_id.strip()]),
        )
        records = list(itertools.islice(self._store.search(query), MAX_UNDONE + 1))
        if not records:
            raise errors.NoSuchChanges(request_id)
        if len(records) > MAX_UNDONE:
            raise errors.TooManyResources(
                f'At most {MAX_UNDONE} changes can be undone at once. Undo the '
                f"command's requests one by one: the history has their own ids."
            )
        wanted = history.reversals(records)
        alive = lookup.live(caller, wanted, all_projects)
        edits = {
            holder: rules.Edit.of(
                {key: each.restore for key, each in wanted[holder].items()},
                {key: each.expect for key, each in wanted[holder].items()},
            )
            for holder in alive
        }
        for edit in edits.values():
            author.check(edit)
        # The edits' own expectations hold under the lock; this names them all.
        _refuse_conflicts(
            [
                f'{errors.quoted(key)} of {types.ec2_id(holder)}'
                for holder, tags in sorted(self._tags.held_by(alive).items())
                for key, each in wanted[holder].items()
                if each.is_interrupted or tags.get(key) != each.expect
            ]
        )
        try:
            changes, changed_at = self._writer.write(
                author, alive, lambda _, holder, __: edits[holder]
            )
        except errors.CommitUnconfirmed as error:
            # Unlike other writes, an undo that is repeated after it worked is refused.
            raise errors.PartlyDone(
                f'The tag database did not confirm the undo. If it was made, the '
                f'history has it as the request {caller.context.request_id}.'
            ) from error
        # Not read back: nothing may fail once the undo is committed.
        records = history.records_of(changes, changed_at, author.origin)
        skipped = [(h, key) for h in sorted(wanted.keys() - alive) for key in wanted[h]]
        return Undone(records[::-1], skipped)

    def uuids(self, type_name: str, stems: Collection[str]) -> set[str]:
        """For looking ids up. Whether a caller may reach one is still to be asked."""
        return {each.resource_id for each in self._store.holders(type_name, stems)}

    def trim(
        self, horizon: datetime.datetime, batch_size: int, dry_run: bool
    ) -> Iterator[int]:
        return self._store.trim(horizon, batch_size, dry_run)

    def require_kept(self, moment: datetime.datetime) -> None:
        """Call this after reading: a trim notes its horizon before it removes."""
        if (horizon := self._store.horizon()) and moment < horizon:
            raise errors.Trimmed(
                f'The history is kept only from {times.text(horizon)}, so it cannot '
                f'answer for {times.text(moment)}'
            )

    def _holder(self, caller: Caller, reference: lookup.Reference) -> Holder:
        """Find a resource that may be gone."""
        self._access.require(caller, policy.READ)
        all_projects = self._access.has_privilege(caller, policy.READ_ALL_PROJECTS)
        kind, stem = reference.type, reference.id.stem
        known = self._store.holders(kind.name, [stem]) if kind and stem else []
        found = (
            [each for each in known if each.project_id == caller.project_id]
            or list(lookup.resolve(caller, [reference], all_projects).values())
            or (known if all_projects else [])
        )
        if len(found) > 1:
            raise errors.AmbiguousId(
                reference.id.given,
                [f'{h.resource_id} in {h.project_id}' for h in found],
            )
        if not found:
            raise lookup.not_found([reference])
        return found[0]


def _refuse_conflicts(conflicts: Sequence[str]) -> None:
    if conflicts:
        rest = len(conflicts) - _MOST_CONFLICTS_NAMED
        raise errors.Conflict(
            f'Nothing was undone, as these tags have changed since: '
            f'{", ".join(conflicts[:_MOST_CONFLICTS_NAMED])}'
            f'{f", and {rest} more" if rest > 0 else ""}'
        )


def _storable(texts: Collection[str]) -> list[str]:
    return [each for each in texts if not rules.UNSTORABLE.search(each)]


def _number_in(marker: str | None) -> int | None:
    if not marker:
        return None
    (number,) = paging.decode(marker, 1)
    if not (number.isascii() and number.isdecimal() and len(number) < 19):
        raise paging.invalid(marker)
    return int(number)
