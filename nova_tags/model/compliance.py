"""The one rule that both refuses and reports."""

import collections
import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import errors, rules
from nova_tags.model.errors import quoted
from nova_tags.model.policies import ENFORCE, KeyRule, Policy, folded, is_blank
from nova_tags.model.records import Tags

MISSING, VALUE, CASE = 'missing', 'value', 'case'
# In one message: violations, and a key's allowed values.
_MOST_LISTED = 10


class Clause(NamedTuple):
    policy: Policy
    key: str
    rule: KeyRule


class Violation(NamedTuple):
    clause: Clause
    problem: str
    # The key as the resource spells it, and its value there.
    found: str
    value: str | None

    @property
    def position(self) -> tuple[str, str, str, str]:
        policy, key, _ = self.clause
        return policy.name, policy.project_id or '', key, self.found

    @property
    def message(self) -> str:
        policy, key, _ = self.clause
        subject = f'The tag policy {quoted(policy.name)}'
        if self.problem == CASE:
            return f'{subject} spells the key {quoted(self.found)} as {quoted(key)}.'
        if self.problem == MISSING:
            return f'{subject} requires the tag {quoted(key)}.{self._advice()}'
        return (
            f'{subject} does not allow {quoted(self.value or "")} for {quoted(key)}.'
            f'{self._advice()}'
        )

    def _advice(self) -> str:
        if not (values := self.clause.rule.values):
            return ''
        listed = ', '.join(map(quoted, values[:_MOST_LISTED]))
        rest = len(values) - _MOST_LISTED
        advice = f' Allowed: {listed}{f" and {rest} more" if rest > 0 else ""}.'
        if self.value is None or is_blank(self.value):
            return advice
        spellings = {folded(each): each for each in values}
        (nearest,) = difflib.get_close_matches(folded(self.value), spellings, 1, 0)
        return f'{advice} The nearest is {quoted(spellings[nearest])}.'


class Rulebook:
    """What some policies ask of a project's resources of one type.

    ``variables`` are those of defaults, as far as they are known.
    """

    def __init__(
        self,
        policies: Iterable[Policy],
        project_id: str,
        resource_type: str,
        variables: Mapping[str, str],
    ) -> None:
        self._variables = variables
        self._clauses: dict[str, list[Clause]] = collections.defaultdict(list)
        for policy in policies:
            if policy.binds(project_id) and policy.covers(resource_type):
                for key, rule in policy.keys.items():
                    self._clauses[folded(key)].append(Clause(policy, key, rule))

    def violations(self, tags: Mapping[str, str]) -> list[Violation]:
        """Return all that is wrong with a resource."""
        found = [v for key, value in tags.items() for v in self._of_tag(key, value)]
        present = set(map(folded, tags))
        for name in self._clauses.keys() - present:
            found += self._of_absence(name)
        return sorted(found, key=lambda each: each.position)

    def caused(
        self, before: Mapping[str, str], after: Mapping[str, str]
    ) -> list[Violation]:
        """Return what is wrong with the keys that a write changes."""
        found: list[Violation] = []
        for key, value in after.items():
            if before.get(key) != value:
                found += self._of_tag(key, value)
        for key in before.keys() - after.keys():
            found += (v for v in self._of_absence(folded(key)) if v.clause.key == key)
        return sorted(found, key=lambda each: each.position)

    def protecting(self, key: str) -> Policy | None:
        clauses = self._clauses.get(folded(key), ())
        return next(
            (c.policy for c in clauses if c.key == key and c.rule.protected), None
        )

    def defaults(self, tags: Mapping[str, str]) -> Tags:
        """Return those for the keys that a resource lacks, as far as it has room."""
        present = {folded(key) for key, value in tags.items() if not is_blank(value)}
        added: Tags = {}
        for name, clauses in self._clauses.items():
            key = clauses[0].key
            fits = rules.count_user_tags({*tags, *added, key}) <= rules.MAX_USER_TAGS
            if name not in present and fits and (value := self._default(key)):
                added[key] = value
        return added

    def repair(
        self, violation: Violation, tags: Mapping[str, str]
    ) -> dict[str, str | None] | None:
        """Return the one change that sets a key right for every policy, if any."""
        key = violation.clause.key
        held = {k: v for k, v in tags.items() if folded(k) == folded(key)}
        meant = {
            self._meant(key, value) for value in held.values() if not is_blank(value)
        }
        values = meant or {self._default(key)}
        if len(values) > 1 or not (value := values.pop()):
            return None
        if not held and rules.count_user_tags(tags) >= rules.MAX_USER_TAGS:
            return None
        twins: dict[str, str | None] = dict.fromkeys(held.keys() - {key})
        return twins if held.get(key) == value else {**twins, key: value}

    def _meant(self, key: str, value: str) -> str | None:
        if self._passes(key, value):
            return value
        alike = {
            each
            for clause in self._clauses[folded(key)]
            for each in clause.rule.allowed.exact
            if folded(each) == folded(value) and self._passes(key, each)
        }
        return alike.pop() if len(alike) == 1 else None

    def _default(self, key: str) -> str | None:
        clauses = self._clauses[folded(key)]
        given = (each.rule.default_for(self._variables) for each in clauses)
        return next((v for v in given if v and self._passes(key, v)), None)

    def _passes(self, key: str, value: str) -> bool:
        return not (any(self._of_tag(key, value)) or rules.UNSTORABLE.search(value))

    def _of_tag(self, key: str, value: str) -> Iterator[Violation]:
        for clause in self._clauses.get(folded(key), ()):
            if key != clause.key:
                yield Violation(clause, CASE, key, value)
            elif clause.rule.required and is_blank(value):
                yield Violation(clause, MISSING, key, value)
            elif not clause.rule.allows(value):
                yield Violation(clause, VALUE, key, value)

    def _of_absence(self, name: str) -> Iterator[Violation]:
        for clause in self._clauses.get(name, ()):
            if clause.rule.required:
                yield Violation(clause, MISSING, clause.key, None)


def enforced(policies: Iterable[Policy]) -> list[Policy]:
    return [each for each in policies if each.mode == ENFORCE]


def refuse(violations: Sequence[Violation], holder: str) -> None:
    """Raise if there are any. ``holder`` names their resource."""
    if violations:
        listed = ' '.join(each.message for each in violations[:_MOST_LISTED])
        rest = len(violations) - _MOST_LISTED
        more = f' There are {rest} more.' if rest > 0 else ''
        raise errors.PolicyViolation(
            f'The tags of {holder} are refused. {listed}{more}'
        )
