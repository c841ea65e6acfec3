"""Makes a server's tags follow a change of its ``key=value`` string tags.

A change that cannot be followed at once waits in this host's spool.
"""

import dataclasses
import datetime
from collections.abc import Collection

from nova_tags import policy
from nova_tags.backends import servers
from nova_tags.model import errors, rules, string_tags, times
from nova_tags.model.history import Origin
from nova_tags.model.records import Holder, Tags
from nova_tags.model.rules import Option
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.service.judge import Author, Judge
from nova_tags.service.writer import Writer
from nova_tags.store.history import HistoryStore, Query
from nova_tags.store.spool import Document, Spool


@dataclasses.dataclass
class StringChange:
    """What differs between two sets of strings. Other keys are never touched."""

    added: Tags = dataclasses.field(default_factory=dict)
    # For each key that only lost strings: their values, and the values that stay.
    removed: dict[str, tuple[set[str], set[str]]] = dataclasses.field(
        default_factory=dict
    )
    warnings: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def between(cls, before: Collection[str], after: Collection[str]) -> 'StringChange':
        old, new = map(string_tags.values_by_key, (before, after))
        change = cls()
        for key in sorted(old.keys() | new.keys()):
            had, has = old.get(key, set()), new.get(key, set())
            try:
                if has - had:
                    change.added[key] = string_tags.tag_value(key, has - had)
                elif had - has:
                    change.removed[key] = had - has, has
            except errors.TagError as error:
                change.warnings.append(string_tags.warning(key, error))
        return change

    def removals(self, tags: Tags) -> dict[str, str | None]:
        """A tag goes with its string, or takes the value of the one that stays."""
        return {
            key: next(iter(staying), None)
            for key, (lost, staying) in self.removed.items()
            if tags.get(key) in lost and len(staying) <= 1
        }

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed)


class StringTags:
    def __init__(
        self,
        access: Access,
        writer: Writer,
        history: HistoryStore,
        spool: Spool,
        bound: BoundProjects,
    ) -> None:
        self._history = history
        self._spool = spool
        self._access = access
        self._writer = writer
        self._bound = bound

    def may_follow(self, caller: Caller, holder: Holder) -> bool:
        if holder.project_id == caller.project_id:
            return self._access.allows(caller, policy.WRITE)
        return self._access.has_privilege(caller, policy.WRITE_ALL_PROJECTS)

    def follow(
        self, caller: Caller, holder: Holder, change: StringChange, dry_run: bool
    ) -> None:
        def plan(judge: Judge, holder: Holder, tags: Tags) -> rules.Edit:
            removals = judge.allowed_changes(holder, tags, change.removals(tags))
            return rules.Edit.of({**removals, **change.added})

        write = self._writer.preview if dry_run else self._writer.write
        write(self._access.author(caller), [holder], plan)

    def must_refuse(
        self, caller: Caller, holder: Holder, change: StringChange, error: Exception
    ) -> bool:
        """Only a policy may fail a call that plain Nova would take.

        Removing strings never fails, since Ansible removes those that it did not set.
        """
        if not change.added or Option.KEEP in caller.options:
            return False
        if isinstance(error, errors.Unavailable):
            return self._bound.may_be_bound(holder.project_id)
        return isinstance(error, errors.PolicyViolation | errors.ProtectedKey)

    def follow_later(self, caller: Caller, holder: Holder, before: set[str]) -> bool:
        """Return whether the change from these strings is in the spool."""
        origin = self._access.author(caller).origin
        document = {
            'holder': holder,
            'origin': origin,
            'strings_before': sorted(before),
            'changed_at': times.now().isoformat(),
        }
        return self._spool.add(caller.context.request_id, document)

    def follow_pending(self) -> None:
        if not self._bound.database_is_down:
            self._spool.drain(self._follow_late)

    def _follow_late(self, document: Document) -> None:
        """Go by today's strings, so that the order of several changes is no matter."""
        holder, before = Holder(*document['holder']), document['strings_before']
        if not list(servers.live([holder.resource_id])):
            return
        change = StringChange.between(before, servers.string_tags(holder.resource_id))
        changed_at = datetime.datetime.fromisoformat(document['changed_at'])
        newer_keys = self._keys_written_since(holder, changed_at, before)

        def plan(judge: Judge, holder: Holder, tags: Tags) -> rules.Edit:
            wanted = {**change.removals(tags), **change.added}
            wanted = {key: wanted[key] for key in wanted if key not in newer_keys}
            return rules.Edit.of(judge.allowed_changes(holder, tags, wanted))

        author = Author.resumed(Origin(*document['origin']), holder.project_id)
        self._writer.write(author, [holder], plan)

    def _keys_written_since(
        self, holder: Holder, moment: datetime.datetime, before: Collection[str]
    ) -> set[str]:
        """A late write of an earlier string, as by a launch, does not count."""
        query = Query(holder.project_id, stems=[holder.resource_id], since=moment)
        return {
            record.key
            for record in self._history.search(query)
            if f'{record.key}={record.after}' not in before
        }
