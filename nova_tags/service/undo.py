"""Takes back the changes of a request, or of a command's requests."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from nova_tags import policy
from nova_tags.model import errors, history, rules
from nova_tags.model.history import Record, Reversal
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.rules import Option
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.history import marker_of, position_in, storable
from nova_tags.service.writer import Writer
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Position, Query
from nova_tags.store.tags import TagStore

# One transaction takes back this many changes. More are taken back in parts.
MAX_UNDONE = 50_000
PART_SIZE = 10_000
_MAX_CONFLICTS_NAMED = 20
_GONE = "it is deleted, or no longer the project's"

# By key.
Reversals = Mapping[str, Reversal]


class Skipped(NamedTuple):
    resource_key: ResourceKey
    name: str | None
    key: str
    why: str


class Undone(NamedTuple):
    records: list[Record]
    skipped: list[Skipped]
    # Where the next part starts, if there is one.
    marker: str | None


class UndoService:
    def __init__(
        self, access: Access, store: HistoryStore, tags: TagStore, writer: Writer
    ) -> None:
        self._access = access
        self._store = store
        self._tags = tags
        self._writer = writer

    def undo(
        self,
        caller: Caller,
        request_id: str,
        skip_changed: bool = False,
        dry_run: bool = False,
        marker: str | None = None,
    ) -> Undone:
        """With a marker, which is empty at first, undo only the next part."""
        caller = self._access.as_writer(caller)
        records, marker = self._records(caller, request_id, marker)
        write_context = self._write_context(caller, records)
        wanted = history.reversals(records)
        alive = lookup.live(caller, wanted)
        for resource in alive:
            write_context.check(_edit(wanted[resource]))
        names = {record.resource_key: record.name for record in reversed(records)}
        names |= write_context.find_names(alive)
        if not skip_changed:
            self._refuse_changed(write_context, {key: wanted[key] for key in alive})
        # Why each key is left alone. The plan's last run for a resource counts.
        left = {
            resource: dict.fromkeys(wanted[resource], _GONE)
            for resource in wanted.keys() - alive
        }

        def plan(
            validator: WriteValidator, resource: ResourceKey, tags: Tags
        ) -> rules.Edit:
            reversals = wanted[resource]
            left[resource] = why = _why_skipped(reversals, tags) if skip_changed else {}
            return _edit({key: reversals[key] for key in reversals if key not in why})

        write = self._writer.preview if dry_run else self._writer.write
        try:
            changes, changed_at = write(write_context, sorted(alive), plan)
        except errors.CommitUnconfirmed as error:
            # Unlike other writes, an undo that is repeated after it worked is refused.
            raise errors.PartlyDone(
                f'The tag database did not confirm the undo. If it was made, the '
                f'history has it as the request {caller.context.request_id}.'
            ) from error
        # Not read back: nothing may fail once the undo is committed.
        made = history.records_of(changes, changed_at, write_context.origin, names)
        skipped = [
            Skipped(resource, names[resource], key, why)
            for resource in sorted(left)
            for key, why in left[resource].items()
        ]
        return Undone(made[::-1], skipped, marker)

    def _records(
        self, caller: Caller, request_id: str, marker: str | None
    ) -> tuple[list[Record], str | None]:
        """Return the changes, newest first. A part holds whole requests."""
        request_ids = storable([request_id.strip()])
        query = Query(caller.scope.project_id, request_ids=request_ids)
        records: list[Record] = []
        for record in self._store.search(query, position_in(marker)):
            if marker is None and len(records) == MAX_UNDONE:
                raise errors.TooManyResources(
                    f'At most {MAX_UNDONE} changes can be undone at once. Give an '
                    f'empty marker to undo them in parts.'
                )
            is_full = marker is not None and len(records) >= PART_SIZE
            if is_full and record.origin.request_id != records[-1].origin.request_id:
                return records, marker_of(Position(records[-1].number))
            records.append(record)
        if not records:
            raise errors.NoSuchChanges(request_id)
        return records, None

    def _write_context(self, caller: Caller, records: Sequence[Record]) -> WriteContext:
        """Policies do not keep tags from a state that they have really had."""
        write_context = self._access.write_context(caller)
        is_manager = self._access.allows(caller, policy.UNDO_UNCHECKED)

        def may_break_policies(record: Record) -> bool:
            is_creation = record.origin.is_creation
            if is_manager:
                return not is_creation
            # An old record does not tell whether the resource ever lacked the tag.
            was_real = is_creation is False or record.before is not None
            return was_real and record.origin.user_id == caller.context.user_id

        if not all(map(may_break_policies, records)):
            return write_context
        options = {*write_context.options, Option.REPORT}
        return dataclasses.replace(write_context, options=options)

    def _refuse_changed(
        self, write_context: WriteContext, wanted: Mapping[ResourceKey, Reversals]
    ) -> None:
        """The edits' own expectations hold under the lock; this names them all."""
        conflicts = [
            f'{errors.quoted(key)} of {write_context.describe(resource)} '
            f'(now {errors.quoted_value(tags.get(key))})'
            for resource, tags in sorted(self._tags.tags_of(wanted).items())
            for key in _changed_keys(wanted[resource], tags)
        ]
        if not conflicts:
            return
        listed = ', '.join(conflicts[:_MAX_CONFLICTS_NAMED])
        if len(conflicts) > _MAX_CONFLICTS_NAMED:
            listed += f', and {len(conflicts) - _MAX_CONFLICTS_NAMED} more'
        raise errors.Conflict(
            f'Nothing was undone, as these tags have changed since: {listed}.'
        )


def _edit(reversals: Reversals) -> rules.Edit:
    return rules.Edit.of(
        {key: reversal.restore for key, reversal in reversals.items()},
        {key: reversal.expect for key, reversal in reversals.items()},
    )


def _changed_keys(reversals: Reversals, tags: Tags) -> Collection[str]:
    return [
        key
        for key, reversal in reversals.items()
        if reversal.is_interrupted or tags.get(key) != reversal.expect
    ]


def _why_skipped(reversals: Reversals, tags: Tags) -> dict[str, str]:
    why = {
        key: f'it has changed since, and is {errors.quoted_value(tags.get(key))} now'
        for key in _changed_keys(reversals, tags)
    }
    rest = {key: reversals[key] for key in reversals if key not in why}
    try:
        _edit(rest).apply(tags, 'A resource')
    except errors.TooManyTags:
        why |= dict.fromkeys(rest, 'newer tags leave no room for the earlier ones')
    return why
