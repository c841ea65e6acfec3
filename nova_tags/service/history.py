"""Who changed what, what a resource had at some time, and taking a request back."""

import datetime
import itertools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from nova_tags.model import (
    errors,
    filters,
    history,
    paging,
    patterns,
    resource_types,
    rules,
    times,
)
from nova_tags.model.history import Record
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.search import TagSearch
from nova_tags.service.writer import Writer
from nova_tags.store.history import HistoryStore, Query
from nova_tags.store.tags import TagStore

# One transaction takes them all back.
MAX_UNDONE = 50_000
_MAX_CONFLICTS_NAMED = 20


class Undone(NamedTuple):
    records: list[Record]
    # The keys that were left alone, as their resources are gone.
    skipped: list[tuple[ResourceKey, str]]


class HistoryService:
    def __init__(
        self, access: Access, store: HistoryStore, tags: TagStore, writer: Writer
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
        limit: int,
        marker: str | None,
    ) -> tuple[list[Record], str | None]:
        """Return a page of changes, newest first, and the next page's marker."""
        self._access.require_read(caller)
        rest = filters.Filter('', [*keys, *user_ids, *request_ids])
        filters.check_limits([*identity, rest])
        search = TagSearch(caller, identity)
        query = Query(
            caller.scope.project_id,
            search.types,
            search.uuid_prefixes,
            patterns.AnyOf(keys) if keys else None,
            _storable(user_ids) if user_ids else None,
            _storable(request_ids) if request_ids else None,
            since,
            until,
        )
        found = self._store.search(query, _number_in(marker), limit + 1)
        return paging.take(
            (record for record in found if search.matches(record.resource_key)),
            limit,
            lambda record: [str(record.number)],
        )

    def tags_at(
        self, caller: Caller, reference: lookup.Reference, moment: datetime.datetime
    ) -> tuple[ResourceKey, Tags]:
        resource_key = self._resource_key(caller, reference)
        # The tags first: a change that comes between the two reads is then rewound.
        tags = self._tags.tags_of([resource_key])[resource_key]
        project_id, type_name, uuid = resource_key
        query = Query(project_id, [type_name], [uuid], since=moment)
        later = [
            record for record in self._store.search(query) if record.changed_at > moment
        ]
        self.require_kept(moment)
        return resource_key, history.rewind(tags, later)

    def undo(self, caller: Caller, request_id: str) -> Undone:
        caller = self._access.as_writer(caller)
        write_context = self._access.write_context(caller)
        query = Query(
            caller.scope.project_id,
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
        alive = lookup.live(caller, wanted)
        edits = {
            resource_key: rules.Edit.of(
                {
                    key: reversal.restore
                    for key, reversal in wanted[resource_key].items()
                },
                {
                    key: reversal.expect
                    for key, reversal in wanted[resource_key].items()
                },
            )
            for resource_key in alive
        }
        for edit in edits.values():
            write_context.check(edit)
        # The edits' own expectations hold under the lock; this names them all.
        _refuse_conflicts(
            [
                f'{errors.quoted(key)} of {resource_types.ec2_id(resource_key)}'
                for resource_key, tags in sorted(self._tags.tags_of(alive).items())
                for key, reversal in wanted[resource_key].items()
                if reversal.is_interrupted or tags.get(key) != reversal.expect
            ]
        )
        try:
            changes, changed_at = self._writer.write(
                write_context, alive, lambda _, resource_key, __: edits[resource_key]
            )
        except errors.CommitUnconfirmed as error:
            # Unlike other writes, an undo that is repeated after it worked is refused.
            raise errors.PartlyDone(
                f'The tag database did not confirm the undo. If it was made, the '
                f'history has it as the request {caller.context.request_id}.'
            ) from error
        # Not read back: nothing may fail once the undo is committed.
        records = history.records_of(changes, changed_at, write_context.origin)
        skipped = [
            (resource, key)
            for resource in sorted(wanted.keys() - alive)
            for key in wanted[resource]
        ]
        return Undone(records[::-1], skipped)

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

    def _resource_key(self, caller: Caller, reference: lookup.Reference) -> ResourceKey:
        """Find a resource that may be gone."""
        caller = self._access.as_reader(caller)
        provider, prefix = reference.provider, reference.id.uuid_prefix
        known = []
        if provider and prefix:
            known = caller.known_ids.ever_tagged(provider.name, [prefix])
        found = (
            [key for key in known if key.project_id == caller.project_id]
            or list(lookup.resolve(caller, [reference]).values())
            or [key for key in known if caller.scope.includes(key.project_id)]
        )
        if len(found) > 1:
            raise errors.AmbiguousId(
                reference.id.given,
                [f'{match.resource_id} in {match.project_id}' for match in found],
            )
        if not found:
            raise lookup.not_found([reference])
        return found[0]


def _refuse_conflicts(conflicts: Sequence[str]) -> None:
    if conflicts:
        rest = len(conflicts) - _MAX_CONFLICTS_NAMED
        raise errors.Conflict(
            f'Nothing was undone, as these tags have changed since: '
            f'{", ".join(conflicts[:_MAX_CONFLICTS_NAMED])}'
            f'{f", and {rest} more" if rest > 0 else ""}'
        )


def _storable(texts: Collection[str]) -> list[str]:
    return [text for text in texts if not rules.UNSTORABLE.search(text)]


def _number_in(marker: str | None) -> int | None:
    if not marker:
        return None
    (number,) = paging.decode(marker, 1)
    if not (number.isascii() and number.isdecimal() and len(number) < 19):
        raise paging.invalid(marker)
    return int(number)
