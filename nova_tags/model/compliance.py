"""Applies policies to tags. The same code refuses writes and makes reports."""

import collections
import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import errors, rules
from nova_tags.model.errors import quoted
from nova_tags.model.policies import ENFORCE, Policy
from nova_tags.model.records import Tags
from nova_tags.model.rule_kinds.base import KeyRules, Rule
from nova_tags.model.text import is_blank, normalize
from nova_tags.model.variables import Variables

# The problem of a key that is spelled otherwise than in the policy.
CASE = 'case'
# In one message.
_MAX_LISTED = 10


class PolicyKey(NamedTuple):
    """One key of one policy."""

    policy: Policy
    key: str
    rules: KeyRules


class Violation(NamedTuple):
    policy: Policy
    # The key as the policy spells it, and as the resource does.
    key: str
    found: str
    value: str | None
    # None if only the spelling is wrong.
    broken_rule: Rule | None
    # All that the policy says about the key, for this project.
    key_rules: KeyRules

    @property
    def problem(self) -> str | None:
        return self.broken_rule.problem(self.value) if self.broken_rule else CASE

    @property
    def position(self) -> tuple[str, str, str, str]:
        return self.policy.name, self.policy.project_id or '', self.key, self.found

    @property
    def message(self) -> str:
        subject = f'The tag policy {quoted(self.policy.name)}'
        if not self.broken_rule:
            found, key = quoted(self.found), quoted(self.key)
            return f'{subject} spells the key {found} as {key}.'
        advice = (rule.advice(self.value) for rule in self.key_rules)
        cause = self.broken_rule.explain(self.value)
        return ' '.join([subject, cause, *filter(None, advice)])


class PolicySet:
    """What some policies ask of a project's resources of one type."""

    def __init__(
        self,
        policies: Iterable[Policy],
        project_id: str,
        resource_type: str,
        variables: Variables,
    ) -> None:
        self._variables = variables
        # By normalized key.
        self._keys: dict[str, list[PolicyKey]] = collections.defaultdict(list)
        # Those that pass from a resource's parent to it.
        self.inherited_keys: set[str] = set()
        for policy in policies:
            if not policy.binds(project_id):
                continue
            self.inherited_keys.update(policy.inherited_keys(resource_type))
            if policy.covers(resource_type):
                for key, key_rules in policy.keys_for_project(variables).items():
                    self._keys[normalize(key)].append(PolicyKey(policy, key, key_rules))

    def with_variables(self, variables: Variables) -> 'PolicySet':
        other = copy.copy(self)
        other._variables = variables
        return other

    @property
    def keys(self) -> list[str]:
        """The keys that the policies name."""
        return [policy_keys[0].key for policy_keys in self._keys.values()]

    def allowed_values(self, key: str) -> list[str]:
        """Return the values that a policy lists, and that every other one allows."""
        listed = {
            value
            for policy_key in self._about(key)
            for value in policy_key.rules.suggested_values()
        }
        return sorted(value for value in listed if self._allows(key, value))

    def violations(self, tags: Mapping[str, str]) -> list[Violation]:
        """Return all that is wrong with a resource."""
        found: list[Violation] = []
        for key, value in tags.items():
            found += self._check_tag(key, value)
        for key in self._keys.keys() - set(map(normalize, tags)):
            found += self._check_absence(key)
        return _sorted(found)

    def violations_of_new(self, tags: Mapping[str, str]) -> list[Violation]:
        """Return all that would be wrong with a new resource, once it has defaults."""
        return self.violations(self.with_defaults(tags))

    def violations_caused(
        self, before: Mapping[str, str], after: Mapping[str, str]
    ) -> list[Violation]:
        """Return what is wrong with the keys that a write changes."""
        found: list[Violation] = []
        for key, value in after.items():
            if before.get(key) != value:
                found += self._check_tag(key, value)
        for key in before.keys() - after.keys():
            absences = self._check_absence(key)
            found += [violation for violation in absences if violation.key == key]
        return _sorted(found)

    def required(self, tags: Mapping[str, str]) -> Tags:
        """Return those of the tags that a resource must not lack."""
        return {
            key: value for key, value in tags.items() if any(self._check_absence(key))
        }

    def protecting_policy(self, key: str) -> Policy | None:
        for policy, spelling, key_rules in self._about(key):
            if spelling == key and key_rules.is_protected:
                return policy
        return None

    def with_defaults(self, tags: Mapping[str, str]) -> Tags:
        return {**tags, **self.defaults(tags)}

    def defaults(self, tags: Mapping[str, str]) -> Tags:
        """Return those for the keys that a resource lacks, as far as it has room."""
        present = {normalize(key) for key, value in tags.items() if not is_blank(value)}
        added: Tags = {}
        for normalized, policy_keys in self._keys.items():
            key = policy_keys[0].key
            fits = rules.count_user_tags({*tags, *added, key}) <= rules.MAX_USER_TAGS
            if normalized not in present and fits and (value := self._default(key)):
                added[key] = value
        return added

    def repair(
        self,
        violation: Violation,
        tags: Mapping[str, str],
        inherited: Mapping[str, str] | None = None,
    ) -> dict[str, str | None] | None:
        """Return the one change that sets a key right for every policy, if any."""
        key = violation.key
        spellings = {name for name in tags if normalize(name) == normalize(key)}
        given = [tags[name] for name in spellings if not is_blank(tags[name])]
        if given:
            candidates = {self._corrected(key, value) for value in given}
        elif inherited and key in inherited:
            candidates = {self._corrected(key, inherited[key])}
        else:
            candidates = {self._default(key)}
        if len(candidates) > 1 or not (value := candidates.pop()):
            return None
        if not spellings and rules.count_user_tags(tags) >= rules.MAX_USER_TAGS:
            return None
        change: dict[str, str | None] = dict.fromkeys(spellings - {key})
        if tags.get(key) != value:
            change[key] = value
        return change

    def _about(self, key: str) -> Sequence[PolicyKey]:
        return self._keys.get(normalize(key), ())

    def _corrected(self, key: str, value: str) -> str | None:
        """Return the one allowed value that differs only in letter case or spaces."""
        if self._allows(key, value):
            return value
        alike = {
            allowed
            for policy_key in self._about(key)
            for allowed in policy_key.rules.suggested_spellings(value)
            if self._allows(key, allowed)
        }
        return alike.pop() if len(alike) == 1 else None

    def _default(self, key: str) -> str | None:
        for policy_key in self._about(key):
            value = policy_key.rules.default(self._variables)
            if value and self._allows(key, value):
                return value
        return None

    def _allows(self, key: str, value: str) -> bool:
        return not (any(self._check_tag(key, value)) or rules.UNSTORABLE.search(value))

    def _check_tag(self, key: str, value: str) -> Iterator[Violation]:
        for policy, spelling, key_rules in self._about(key):
            if key != spelling:
                yield Violation(policy, spelling, key, value, None, key_rules)
            elif rule := key_rules.first_broken(value):
                yield Violation(policy, spelling, key, value, rule, key_rules)

    def _check_absence(self, key: str) -> Iterator[Violation]:
        for policy, spelling, key_rules in self._about(key):
            if rule := key_rules.first_broken(None):
                yield Violation(policy, spelling, spelling, None, rule, key_rules)


def _sorted(violations: Iterable[Violation]) -> list[Violation]:
    return sorted(violations, key=lambda violation: violation.position)


def enforced(policies: Iterable[Policy]) -> list[Policy]:
    return [policy for policy in policies if policy.mode == ENFORCE]


def refuse(violations: Sequence[Violation], resource_name: str) -> None:
    """Raise if there are any."""
    if not violations:
        return
    sentences = [f'The tags of {resource_name} are refused.']
    sentences += [violation.message for violation in violations[:_MAX_LISTED]]
    if len(violations) > _MAX_LISTED:
        sentences.append(f'There are {len(violations) - _MAX_LISTED} more.')
    raise errors.PolicyViolation(' '.join(sentences))
