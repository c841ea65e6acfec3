"""What a kind of rule can do. A kind overrides only the methods that it needs."""

import functools
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from nova_tags.model.errors import quoted
from nova_tags.model.project_tags import ProjectTags
from nova_tags.model.text import normalize
from nova_tags.model.variables import Variables

# The problem of a tag that is absent, and of one whose value is not allowed.
MISSING, VALUE = 'missing', 'value'


class Rule:
    """One field of one key in a policy, such as ``required: true``."""

    # The field's name.
    name: ClassVar[str]
    # For forms and tables.
    label: ClassVar[str]
    # The JSON Schema of the setting: a boolean, a string, or an array of strings.
    schema: ClassVar[Mapping[str, Any]]
    # Rules are listed and checked in rising order.
    order: ClassVar[int]

    def __init__(self, key: str, setting: Any) -> None:
        self.key = key
        self.setting = setting

    def setting_errors(self, others: 'KeyRules') -> Iterator[str]:
        """Yield why a policy cannot have this setting, which fits the schema."""
        return iter(())

    @classmethod
    def limit_errors(cls, settings: Sequence[Any]) -> Iterator[str]:
        """Yield the limits that the settings of all of a policy's keys pass."""
        return iter(())

    def problem(self, value: str | None) -> str | None:
        """Return what is wrong with a value, for reports. None is an absent tag."""
        return None

    def explain(self, value: str | None) -> str:
        """Complete the sentence "The tag policy 'NAME' ..." for a problem."""
        return f'does not allow {quoted(value or "")} for {quoted(self.key)}.'

    def advice(self, value: str | None) -> str | None:
        """Return sentences that help with any of the key's problems."""
        return None

    def suggested_values(self) -> Collection[str]:
        """Return values to offer in forms, and to repair a misspelt value with."""
        return ()

    def default(self, variables: Variables) -> str | None:
        """Return the value for a new resource that lacks the tag."""
        return None

    def protects_tag(self) -> bool:
        """Tell whether only a manager may change the tag once it is set."""
        return False

    def is_inherited(self) -> bool:
        """Tell whether the tag passes from a resource to those that belong to it."""
        return False

    def project_keys(self) -> set[str]:
        """Return the keys of the project's own tags that the setting refers to."""
        return set()

    def for_project(self, tags: ProjectTags) -> 'Rule':
        """Return the rule with those references replaced, as far as they can be."""
        return self

    def conflict(self, other: 'KeyRules') -> str | None:
        """Return why no resource can meet both this and another policy's rules."""
        return None


class KeyRules:
    """All that one policy says about one key."""

    def __init__(self, rules: Sequence[Rule] = ()) -> None:
        self._rules = {rule.name: rule for rule in rules}

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def get(self, kind_name: str) -> Rule | None:
        return self._rules.get(kind_name)

    def first_broken(self, value: str | None) -> Rule | None:
        return next((rule for rule in self if rule.problem(value)), None)

    def allows(self, value: str | None) -> bool:
        return self.first_broken(value) is None

    @property
    def is_required(self) -> bool:
        return not self.allows(None)

    @property
    def is_protected(self) -> bool:
        return any(rule.protects_tag() for rule in self)

    @property
    def is_inherited(self) -> bool:
        return any(rule.is_inherited() for rule in self)

    @functools.cached_property
    def project_keys(self) -> set[str]:
        return {key for rule in self for key in rule.project_keys()}

    def for_project(self, tags: ProjectTags) -> 'KeyRules':
        return KeyRules([rule.for_project(tags) for rule in self])

    def suggested_values(self) -> set[str]:
        return {value for rule in self for value in rule.suggested_values()}

    def suggested_spellings(self, value: str) -> Sequence[str]:
        """Return the suggested values that differ only in letter case or spaces."""
        return self._suggested_by_normalized.get(normalize(value), ())

    @functools.cached_property
    def _suggested_by_normalized(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for value in self.suggested_values():
            spellings.setdefault(normalize(value), []).append(value)
        return spellings

    def default(self, variables: Variables) -> str | None:
        defaults = (rule.default(variables) for rule in self)
        return next(filter(None, defaults), None)
