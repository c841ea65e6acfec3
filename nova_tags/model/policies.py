"""Tag policies: whom one binds, what it says, and when two cannot both be met."""

import collections
import dataclasses
import functools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from nova_tags.model import errors, resource_types, rules, text
from nova_tags.model.errors import quoted
from nova_tags.model.expiry import Expiry
from nova_tags.model.guards import Guard
from nova_tags.model.rule_kinds import RULE_KINDS
from nova_tags.model.rule_kinds.base import KeyRules
from nova_tags.model.schedules import Schedule
from nova_tags.model.variables import Variables

AUDIT, ENFORCE = 'audit', 'enforce'
EVERY_PROJECT = '*'

# For each project, and for the cloud.
MAX_POLICIES = 50
MAX_KEYS = rules.MAX_USER_TAGS
MAX_BYTES = 65_536

_SCOPE_FIELDS = ('mode', 'projects', 'except_projects', 'resource_types')
KEYS, GUARDS = 'keys', Guard.field
# Each has a field with a list of rules, which choose resources by their tags.
LIFECYCLE_RULES: list[type[Guard | Expiry | Schedule]] = [Guard, Expiry, Schedule]
MAX_LIFECYCLE_RULES = 20
_RULE_FIELDS = (KEYS, *(kind.field for kind in LIFECYCLE_RULES))
FIELDS = (*_SCOPE_FIELDS, *_RULE_FIELDS)
# An answer has these too, and can be sent back as it is.
READ_ONLY_FIELDS = ('name', 'project_id', 'project_tags')

_NAME = re.compile(r'\w[\w.-]{0,63}')


class InvalidPolicy(errors.InvalidInput):
    def __init__(self, cause: str) -> None:
        super().__init__(f'The tag policy is not valid: {cause}')


@dataclasses.dataclass(frozen=True, eq=False)
class Policy:
    name: str
    # The project that owns it; None for the cloud's.
    project_id: str | None
    # As the API takes it, with its mode and projects filled in.
    document: Mapping[str, Any]

    @classmethod
    def from_view(cls, view: Mapping[str, Any]) -> 'Policy':
        return cls(view['name'], view['project_id'], view)

    @property
    def view(self) -> dict[str, Any]:
        return {'name': self.name, 'project_id': self.project_id, **self.document}

    @property
    def mode(self) -> str:
        return self.document['mode']

    @functools.cached_property
    def keys(self) -> dict[str, KeyRules]:
        keys = self.document.get('keys', {})
        return {key: key_rules(key, settings) for key, settings in keys.items()}

    @functools.cached_property
    def guards(self) -> list[Guard]:
        return list(map(Guard, self.document.get(Guard.field, ())))

    @functools.cached_property
    def expiry(self) -> list[Expiry]:
        return list(map(Expiry, self.document.get(Expiry.field, ())))

    @functools.cached_property
    def schedules(self) -> list[Schedule]:
        return list(map(Schedule, self.document.get(Schedule.field, ())))

    def has(self, field: str) -> bool:
        """Tell whether it has such rules, or had them before ``without_rules``."""
        return bool(self.document.get(field)) or field in self.document.get('rules', ())

    @functools.cached_property
    def project_keys(self) -> set[str]:
        """The keys of the project's own tags that the policy refers to."""
        return {
            key for key_rules in self.keys.values() for key in key_rules.project_keys
        }

    def keys_for_project(self, variables: Variables) -> dict[str, KeyRules]:
        """Return the rules of each key, with the project's tags filled in."""
        if not self.project_keys:
            return self.keys
        sent_along = self.document.get('project_tags', {})
        tags = variables.project_tags() if variables.project_tags else sent_along
        return {
            key: key_rules.for_project(tags) if key_rules.project_keys else key_rules
            for key, key_rules in self.keys.items()
        }

    def inherited_keys(self, type_name: str) -> list[str]:
        """A policy for servers passes its keys on to their volumes' snapshots too."""
        ancestors = resource_types.ancestors(type_name)
        if not (ancestors and any(map(self.covers, [type_name, *ancestors]))):
            return []
        return [key for key, key_rules in self.keys.items() if key_rules.is_inherited]

    @property
    def unknown_fields(self) -> list[str]:
        """The fields from a newer server that this release does not know."""
        unknown = self.document.keys() - {*FIELDS, *READ_ONLY_FIELDS}
        for rule in self.document.get('keys', {}).values():
            unknown |= rule.keys() - RULE_KINDS.keys()
        return sorted(unknown)

    def binds(self, project_id: str) -> bool:
        listed = self.document['projects']
        return project_id not in self.document.get('except_projects', ()) and (
            EVERY_PROJECT in listed or project_id in listed
        )

    def as_seen_by(self, project_id: str) -> 'Policy':
        """Return a policy that binds the project, without other projects' ids."""
        document = {
            field: value
            for field, value in self.document.items()
            if field != 'except_projects'
        }
        is_universal = EVERY_PROJECT in document['projects']
        document['projects'] = [EVERY_PROJECT if is_universal else project_id]
        return self if self.project_id else Policy(self.name, None, document)

    def includes_scope_of(self, other: 'Policy') -> bool:
        """Tell whether this binds every project that the other policy binds."""
        theirs = other.document['projects']
        if EVERY_PROJECT not in theirs:
            return all(map(self.binds, theirs))
        exempt = self.document.get('except_projects', ())
        is_universal = EVERY_PROJECT in self.document['projects']
        return is_universal and not any(map(other.binds, exempt))

    def without_rules(self) -> 'Policy':
        document = {
            name: value
            for name, value in self.document.items()
            if name in _SCOPE_FIELDS
        }
        document['rules'] = list(filter(self.has, _RULE_FIELDS))
        return Policy(self.name, self.project_id, document)

    def covers(self, resource_type: str) -> bool:
        return resource_type in self.document.get('resource_types', [resource_type])


class PolicyIndex:
    """Some policies, by the projects that they may bind, the cloud's first."""

    def __init__(self, policies: Iterable[Policy]) -> None:
        self.all = list(policies)
        self._by_owner = collections.defaultdict(list)
        for policy in self.all:
            self._by_owner[policy.project_id].append(policy)

    def of(self, project_id: str) -> list[Policy]:
        return [*self._by_owner.get(None, ()), *self._by_owner.get(project_id, ())]


def key_rules(key: str, settings: Mapping[str, Any]) -> KeyRules:
    """A newer server may send kinds of rules that only it can enforce."""
    known = [kind for kind in RULE_KINDS.values() if kind.name in settings]
    return KeyRules([kind(key, settings[kind.name]) for kind in known])


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InvalidPolicy(
            f'its name {quoted(name)} must be 1 to 64 letters, digits, "_", "." and '
            f'"-", and start with none of the last two'
        )


def check_size(document: Any) -> None:
    if len(json.dumps(document)) > MAX_BYTES:
        raise InvalidPolicy(f'it is larger than {MAX_BYTES} bytes as JSON')


def contradictions(one: Policy, other: Policy) -> Iterator[str]:
    """Yield the ways in which a resource that both apply to cannot satisfy both."""
    if not (one.keys and other.keys and _overlap(one, other)):
        return
    spellings = {text.normalize(key): key for key in other.keys}
    for key, own_rules in one.keys.items():
        spelling = spellings.get(text.normalize(key))
        if spelling is None:
            continue
        if spelling != key:
            yield f'it spells {quoted(key)} as {quoted(spelling)}'
        elif conflict := _first_conflict(own_rules, other.keys[key]):
            yield conflict
    if len(_required_keys(one) | _required_keys(other)) > rules.MAX_USER_TAGS:
        yield f'together they require more than {rules.MAX_USER_TAGS} tags'


def _first_conflict(one: KeyRules, other: KeyRules) -> str | None:
    for own, theirs in [(one, other), (other, one)]:
        for rule in own:
            if conflict := rule.conflict(theirs):
                return conflict
    return None


def _required_keys(policy: Policy) -> set[str]:
    return {key for key, key_rules in policy.keys.items() if key_rules.is_required}


def _overlap(one: Policy, other: Policy) -> bool:
    projects = {*one.document['projects'], *other.document['projects']}
    type_names = {
        *one.document.get('resource_types', ['*']),
        *other.document.get('resource_types', ['*']),
    }
    share_project = any(one.binds(name) and other.binds(name) for name in projects)
    share_type = any(one.covers(name) and other.covers(name) for name in type_names)
    return share_project and share_type
