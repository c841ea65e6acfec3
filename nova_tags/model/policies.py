"""Tag policies: what one may say, and when two cannot both be met."""

import dataclasses
import functools
import itertools
import json
import re
import string
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NoReturn

from nova_tags.model import errors, patterns, rules
from nova_tags.model.errors import quoted

AUDIT, ENFORCE = 'audit', 'enforce'
EVERY_PROJECT = '*'
VARIABLES = ('user', 'project', 'date')

# For each project, and for the cloud.
MAX_POLICIES = 50
MAX_KEYS = rules.MAX_USER_TAGS
# Over all the keys of a policy.
MAX_VALUES = 1000
MAX_WILD_VALUES = 50
MAX_BYTES = 65_536

_NAME = re.compile(r'\w[\w.-]{0,63}')
_MAX_PROJECT_LENGTH = 64
# Separators, controls and format characters.
_BLANK_CATEGORIES = ('Zs', 'Zl', 'Zp', 'Cc', 'Cf')
# Fillers, variation selectors and the empty braille cell, which count as other things.
_BLANK_SIGNS = re.compile('[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0]')
_FIELDS = ('mode', 'projects', 'except_projects', 'resource_types', 'keys')
# One text stands for a list of that text alone.
_LIST_FIELDS = ('projects', 'except_projects', 'resource_types')
# An answer has these too, and can be sent back as it is.
_IGNORED_FIELDS = ('name', 'project_id')
_KEY_FIELDS = {'required': bool, 'values': list, 'default': str, 'protected': bool}
_NOUNS = {bool: 'true or false', list: 'a list', str: 'text', dict: 'a mapping'}


def folded(text: str) -> str:
    """Return what texts have in common that a reader takes for the same."""
    return text.strip().casefold()


def is_blank(text: str) -> bool:
    """Tell whether a reader sees nothing: only spaces, or invisible characters."""
    return all(
        unicodedata.category(each) in _BLANK_CATEGORIES or _BLANK_SIGNS.match(each)
        for each in text
    )


@dataclasses.dataclass(frozen=True, eq=False)
class KeyRule:
    required: bool = False
    # None allows any.
    values: Sequence[str] | None = None
    default: str | None = None
    protected: bool = False

    @functools.cached_property
    def allowed(self) -> patterns.AnyOf:
        return patterns.AnyOf(['*'] if self.values is None else self.values)

    def allows(self, value: str) -> bool:
        return self.values is None or _matches(self.allowed, value)

    def default_for(self, variables: Mapping[str, str]) -> str | None:
        """Return None if there is none, or it needs a variable that is unknown."""
        template = string.Template(self.default or '')
        if not all(map(variables.get, template.get_identifiers())):
            return None
        return template.substitute(variables)[: rules.MAX_VALUE_LENGTH] or None


# One write asks the same of a thousand resources.
_matches = functools.lru_cache(4096)(patterns.AnyOf.matches)


@dataclasses.dataclass(frozen=True, eq=False)
class Policy:
    name: str
    # The project that owns it; None for the cloud's.
    project_id: str | None
    # POLICY, as ``parse`` completes it.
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
    def keys(self) -> dict[str, KeyRule]:
        # A newer server may send fields that only it can enforce.
        return {
            key: KeyRule(**{name: rule[name] for name in _KEY_FIELDS if name in rule})
            for key, rule in self.document.get('keys', {}).items()
        }

    @property
    def unknown_fields(self) -> list[str]:
        """The fields from a newer server that this release does not know."""
        unknown = self.document.keys() - {*_FIELDS, *_IGNORED_FIELDS}
        for rule in self.document.get('keys', {}).values():
            unknown |= rule.keys() - _KEY_FIELDS.keys()
        return sorted(unknown)

    def binds(self, project_id: str) -> bool:
        listed = self.document['projects']
        return project_id not in self.document.get('except_projects', ()) and (
            EVERY_PROJECT in listed or project_id in listed
        )

    def as_seen_by(self, project_id: str) -> 'Policy':
        """Return a policy that binds the project, without other projects' ids."""
        document = {k: v for k, v in self.document.items() if k != 'except_projects'}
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
            name: each for name, each in self.document.items() if name != 'keys'
        }
        return Policy(self.name, self.project_id, document)

    def covers(self, resource_type: str) -> bool:
        return resource_type in self.document.get('resource_types', [resource_type])


def parse(
    name: str, given: Any, own_project: str, known_types: Collection[str]
) -> dict[str, Any]:
    """Return POLICY with its mode and projects filled in, or raise its first fault."""
    if not _NAME.fullmatch(name):
        _refuse(
            f'its name {quoted(name)} must be 1 to 64 letters, digits, "_", "." and '
            f'"-", and start with none of the last two'
        )
    _check_fields(given, 'it', _FIELDS, _IGNORED_FIELDS)
    check_size(given)
    document: dict[str, Any] = {'mode': AUDIT, 'projects': [own_project]}
    document |= {each: given[each] for each in _FIELDS if given.get(each) is not None}
    if document['mode'] not in (AUDIT, ENFORCE):
        _refuse(f'mode must be {AUDIT} or {ENFORCE}')
    for field in _LIST_FIELDS:
        if isinstance(document.get(field), str):
            document[field] = [document[field]]
    _check_scope(document, known_types)
    _check_type(document.get('keys'), dict, 'keys')
    document['keys'] = _parse_keys(document['keys'])
    return document


def check_size(document: Any) -> None:
    if len(json.dumps(document)) > MAX_BYTES:
        _refuse(f'it is larger than {MAX_BYTES} bytes as JSON')


def _check_scope(document: Mapping[str, Any], known_types: Collection[str]) -> None:
    projects = _texts(document['projects'], 'projects')
    exempt = _texts(document.get('except_projects', []), 'except_projects', True)
    for each in [*projects, *exempt]:
        if not 0 < len(each) <= _MAX_PROJECT_LENGTH or not each.isprintable():
            _refuse(f"{quoted(each)} is not a project's id or name")
    if EVERY_PROJECT in exempt:
        _refuse(f'except_projects cannot have {quoted(EVERY_PROJECT)}')
    _check_no_overlap(document)
    for each in _texts(
        document.get('resource_types', [*known_types]), 'resource_types'
    ):
        if each not in known_types:
            _refuse(
                f'{quoted(each)} is no resource type. Use: {", ".join(known_types)}'
            )


def _check_no_overlap(document: Mapping[str, Any]) -> None:
    if both := set(document['projects']) & set(document.get('except_projects', ())):
        _refuse(f'{quoted(min(both))} is in both projects and except_projects')


def with_project_ids(
    document: Mapping[str, Any], project_id: Callable[[str], str]
) -> dict[str, Any]:
    """Return POLICY with each project that it names replaced by the project's id."""
    resolved = dict(document)
    for field in document.keys() & {'projects', 'except_projects'}:
        ids = (e if e == EVERY_PROJECT else project_id(e) for e in document[field])
        resolved[field] = list(dict.fromkeys(ids))
    _check_no_overlap(resolved)
    return resolved


def _parse_keys(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    if not 1 <= len(given) <= MAX_KEYS:
        _refuse(f'it must have 1 to {MAX_KEYS} keys, not {len(given)}')
    spellings: dict[str, str] = {}
    for key in given:
        rules.check_key(key)
        if rules.is_reserved(key):
            _refuse(f"no user can write {quoted(key)}, as it starts with 'aws:'")
        if (twin := spellings.setdefault(folded(key), key)) != key:
            _refuse(f'{quoted(twin)} and {quoted(key)} are two spellings of one key')
    keys = {key: _parse_rule(key, rule) for key, rule in given.items()}
    values = [value for rule in keys.values() for value in rule.get('values', ())]
    if len(values) > MAX_VALUES:
        _refuse(f'it can list at most {MAX_VALUES} values, not {len(values)}')
    if len(patterns.AnyOf(values).wild) > MAX_WILD_VALUES:
        _refuse(f'at most {MAX_WILD_VALUES} of its values can have wildcards')
    return keys


def _parse_rule(key: str, given: Any) -> dict[str, Any]:
    where = f'the key {quoted(key)}'
    _check_fields({} if given is None else given, where, _KEY_FIELDS)
    fields = {name: each for name, each in (given or {}).items() if each is not None}
    for name, each in fields.items():
        _check_type(each, _KEY_FIELDS[name], f'{name} of {where}')
    rule = KeyRule(**fields)
    if rule.values is not None:
        for value in _texts(rule.values, f'values of {where}'):
            rules.check_tag(key, value)
        if rule.required and all(map(is_blank, rule.values)):
            _refuse(f'{where} is required, but may only be empty')
    if rule.default is not None:
        rules.check_tag(key, rule.default)
        template = string.Template(rule.default)
        if not template.is_valid() or set(template.get_identifiers()) - {*VARIABLES}:
            _refuse(
                f'the default of {where} can hold only $user, $project, $date, and $$ '
                f'for a dollar sign'
            )
        if is_blank(rule.default):
            _refuse(f'the default of {where} is empty')
        if (fixed := rule.default_for({})) and not rule.allows(fixed):
            _refuse(f'the default {quoted(fixed)} of {where} is not one of its values')
    return fields


def _check_fields(
    given: Any, subject: str, known: Collection[str], ignored: Collection[str] = ()
) -> None:
    _check_type(given, dict, subject)
    if unknown := given.keys() - {*known, *ignored}:
        _refuse(
            f'{subject} has the unknown field {quoted(min(unknown))}. '
            f'Use: {", ".join(known)}'
        )


def _texts(given: Any, subject: str, may_be_empty: bool = False) -> list[str]:
    _check_type(given, list, subject)
    if not (given or may_be_empty):
        _refuse(f'{subject} is an empty list, which nothing matches')
    for each in given:
        _check_type(each, str, f'{json.dumps(each)[:40]} in {subject}')
    return given


def _check_type(given: Any, kind: type, subject: str) -> None:
    if not isinstance(given, kind):
        _refuse(f'{subject} must be {_NOUNS[kind]}')


def _refuse(cause: str) -> NoReturn:
    raise errors.InvalidInput(f'The tag policy is not valid: {cause}')


def contradictions(one: Policy, other: Policy) -> Iterator[str]:
    """Yield the ways in which a resource that both apply to cannot satisfy both."""
    if not _overlap(one, other):
        return
    theirs = {folded(key): (key, rule) for key, rule in other.keys.items()}
    for key, rule in one.keys.items():
        spelling, its_rule = theirs.get(folded(key), (key, KeyRule()))
        defaults = rule.default_for({}), its_rule.default_for({})
        if spelling != key:
            yield f'it spells {quoted(key)} as {quoted(spelling)}'
        elif rule.values and its_rule.values and _disjoint(rule, its_rule):
            yield f'no value of {quoted(key)} is allowed by both'
        elif not all(rule.allows(d) and its_rule.allows(d) for d in defaults if d):
            yield f"one's default for {quoted(key)} is not allowed by the other"
    required = {k for p in (one, other) for k, r in p.keys.items() if r.required}
    if len(required) > rules.MAX_USER_TAGS:
        yield f'together they require more than {rules.MAX_USER_TAGS} tags'


def _overlap(one: Policy, other: Policy) -> bool:
    projects = {*one.document['projects'], *other.document['projects']}
    types = [t for p in (one, other) for t in p.document.get('resource_types', ['*'])]
    return any(one.binds(each) and other.binds(each) for each in projects) and any(
        one.covers(each) and other.covers(each) for each in types
    )


def _disjoint(one: KeyRule, other: KeyRule) -> bool:
    """Of two patterns, only the plain text at their ends is compared."""
    ours, theirs = one.allowed, other.allowed
    return not (
        any(map(ours.matches, theirs.exact))
        or any(map(theirs.matches, ours.exact))
        or any(
            _is_start(a.pieces[0], b.pieces[0])
            and _is_start(a.pieces[-1][::-1], b.pieces[-1][::-1])
            for a, b in itertools.product(ours.wild, theirs.wild)
        )
    )


def _is_start(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
