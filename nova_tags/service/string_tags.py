"""Makes a server's tags follow a change of its ``key=value`` string tags."""

import dataclasses
from collections.abc import Collection

from nova_tags import policy
from nova_tags.model import errors, rules, string_tags
from nova_tags.model.records import Holder, Tags
from nova_tags.model.rules import Option
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.service.judge import Judge
from nova_tags.service.writer import Writer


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

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed)


class StringTags:
    def __init__(self, access: Access, writer: Writer, bound: BoundProjects) -> None:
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
            return rules.Edit.of(_allowed_removals(judge, holder, tags, change) | added)

        added: dict[str, str | None] = {**change.added}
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


def _allowed_removals(
    judge: Judge, holder: Holder, tags: Tags, change: StringChange
) -> dict[str, str | None]:
    """A tag goes with its string, or takes the value of the one string that stays."""
    allowed: dict[str, str | None] = {}
    for key, (lost, staying) in change.removed.items():
        if tags.get(key) not in lost or len(staying) > 1:
            continue
        value = next(iter(staying), None)
        try:
            judge.admit(holder, tags, rules.Edit.of({key: value}))
        except errors.TagError:
            continue
        allowed[key] = value
    return allowed
