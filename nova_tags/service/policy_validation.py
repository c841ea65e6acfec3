"""Checks a policy as a user gives it, and completes it for storing."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import jsonschema

from nova_tags.model import errors, policies, resource_types, rules, tag_match, text
from nova_tags.model.errors import quoted
from nova_tags.model.policies import AUDIT, ENFORCE, EVERY_PROJECT, InvalidPolicy
from nova_tags.model.rule_kinds import RULE_KINDS

_MAX_PROJECT_LENGTH = 64
# One text stands for a list of that text alone.
_LIST_FIELDS = ('projects', 'except_projects', 'resource_types')
_TEXTS = {'type': 'array', 'items': {'type': 'string'}}
_TYPE_NOUNS = {
    'array': 'a list',
    'boolean': 'true or false',
    'object': 'a mapping',
    'string': 'text',
}
_KEY_SCHEMA = {
    'type': 'object',
    'properties': {name: kind.schema for name, kind in RULE_KINDS.items()},
    'additionalProperties': False,
}
_SCHEMA = {
    'additionalProperties': False,
    'properties': {
        'mode': {'enum': [AUDIT, ENFORCE]},
        'projects': {**_TEXTS, 'minItems': 1},
        'except_projects': _TEXTS,
        'resource_types': {**_TEXTS, 'minItems': 1},
        'keys': {'type': 'object', 'additionalProperties': _KEY_SCHEMA},
        **{
            kind.field: {'type': 'array', 'items': kind.schema}
            for kind in policies.LIFECYCLE_RULES
        },
    },
}


def parse(name: str, given: Any, own_project: str) -> dict[str, Any]:
    """Return the policy's document, or raise its first fault."""
    policies.check_name(name)
    if not isinstance(given, dict):
        raise InvalidPolicy('it must be a mapping')
    policies.check_size(given)
    document = _with_defaults(given, own_project)
    for error in jsonschema.Draft202012Validator(_SCHEMA).iter_errors(document):
        raise InvalidPolicy(_explain(error))
    _check_scope(document)
    _check_lifecycle_rules(document)
    if document['keys'] or not any(
        document.get(kind.field) for kind in policies.LIFECYCLE_RULES
    ):
        _check_keys(document['keys'])
    return document


def with_project_ids(
    document: Mapping[str, Any], resolve: Callable[[str], str]
) -> dict[str, Any]:
    """Return the document with each project's name replaced by its id."""
    resolved = dict(document)
    for field in document.keys() & {'projects', 'except_projects'}:
        ids = [
            name if name == EVERY_PROJECT else resolve(name) for name in document[field]
        ]
        resolved[field] = list(dict.fromkeys(ids))
    _check_no_overlap(resolved)
    return resolved


def _with_defaults(given: Mapping[str, Any], own_project: str) -> dict[str, Any]:
    document: dict[str, Any] = {'mode': AUDIT, 'projects': [own_project]}
    for field, value in _without_nulls(given, _SCHEMA).items():
        if field in _LIST_FIELDS and isinstance(value, str):
            document[field] = [value]
        elif field not in policies.READ_ONLY_FIELDS:
            document[field] = value
    for kind in policies.LIFECYCLE_RULES:
        if isinstance(listed := document.get(kind.field), list):
            document[kind.field] = [
                _without_nulls(rule, kind.schema) for rule in listed
            ]
    keys = document.setdefault('keys', {})
    if isinstance(keys, dict):
        document['keys'] = {
            key: _without_nulls({} if settings is None else settings, _KEY_SCHEMA)
            for key, settings in keys.items()
        }
    return document


def _without_nulls(given: Any, schema: Mapping[str, Any]) -> Any:
    """A known field that is null counts as left out."""
    if not isinstance(given, dict):
        return given
    return {
        field: value
        for field, value in given.items()
        if value is not None or field not in schema['properties']
    }


def _explain(error: Any) -> str:
    """Return a schema's error in the words of someone who writes a policy."""
    subject = _subject(list(error.absolute_path), error.instance)
    match error.validator:
        case 'additionalProperties':
            known = error.schema['properties']
            unknown = quoted(min(error.instance.keys() - known.keys()))
            return f'{subject} has the unknown field {unknown}. Use: {", ".join(known)}'
        case 'enum':
            return f'{subject} must be {" or ".join(error.validator_value)}'
        case 'minItems':
            return f'{subject} is an empty list, which nothing matches'
        case 'type':
            nouns = (
                _TYPE_NOUNS[name] for name in tag_match.as_list(error.validator_value)
            )
            return f'{subject} must be {" or ".join(nouns)}'
        case 'required':
            missing = (
                name for name in error.validator_value if name not in error.instance
            )
            return f'{subject} lacks the field {next(missing)}'
    return f'{subject}: {error.message}'


def _subject(path: list[str | int], value: Any) -> str:
    match path:
        case [str(field), int(index), *inner] if field not in _LIST_FIELDS:
            place = f'entry {index + 1} of {field}'
            return f'{inner[0]} in {place}' if inner else place
        case [*parent, int()]:
            return f'{json.dumps(value)[:40]} in {_subject(parent, None)}'
        case ['keys', str(key), field]:
            return f'{field} of the key {quoted(key)}'
        case ['keys', str(key)]:
            return f'the key {quoted(key)}'
        case [str(field)]:
            return field
    return 'it'


def _check_scope(document: Mapping[str, Any]) -> None:
    exempt = document.get('except_projects', [])
    for project in [*document['projects'], *exempt]:
        if not 0 < len(project) <= _MAX_PROJECT_LENGTH or not project.isprintable():
            raise InvalidPolicy(f"{quoted(project)} is not a project's id or name")
    if EVERY_PROJECT in exempt:
        raise InvalidPolicy(f'except_projects cannot have {quoted(EVERY_PROJECT)}')
    _check_no_overlap(document)
    for type_name in document.get('resource_types', []):
        if type_name not in resource_types.TYPES:
            known = ', '.join(resource_types.TYPES)
            raise InvalidPolicy(
                f'{quoted(type_name)} is no resource type. Use: {known}'
            )


def _check_no_overlap(document: Mapping[str, Any]) -> None:
    if both := set(document['projects']) & set(document.get('except_projects', ())):
        raise InvalidPolicy(
            f'{quoted(min(both))} is in both projects and except_projects'
        )


def _check_lifecycle_rules(document: Mapping[str, Any]) -> None:
    for kind in policies.LIFECYCLE_RULES:
        listed = document.get(kind.field, [])
        if len(listed) > policies.MAX_LIFECYCLE_RULES:
            raise InvalidPolicy(
                f'{kind.field} can have {policies.MAX_LIFECYCLE_RULES} entries'
            )
        for number, rule in enumerate(listed, 1):
            try:
                kind(rule)
            except errors.InvalidInput as error:
                raise InvalidPolicy(
                    f'in entry {number} of {kind.field}, {error}'
                ) from None
    policy = policies.Policy('', None, document)
    if (policy.expiry or policy.schedules) and not policy.covers(
        resource_types.INSTANCE.name
    ):
        raise InvalidPolicy(
            'expiry and schedules are for servers, which resource_types leaves out'
        )


def _check_keys(keys: Mapping[str, Mapping[str, Any]]) -> None:
    if not 1 <= len(keys) <= policies.MAX_KEYS:
        raise InvalidPolicy(
            f'it must have 1 to {policies.MAX_KEYS} keys, not {len(keys)}'
        )
    _check_spellings(list(keys))
    for name, kind in RULE_KINDS.items():
        of_kind = [settings[name] for settings in keys.values() if name in settings]
        for cause in kind.limit_errors(of_kind):
            raise InvalidPolicy(cause)
    for key, settings in keys.items():
        key_rules = policies.key_rules(key, settings)
        for rule in key_rules:
            for cause in rule.setting_errors(key_rules):
                raise InvalidPolicy(cause)


def _check_spellings(keys: list[str]) -> None:
    spellings: dict[str, str] = {}
    for key in keys:
        rules.check_key(key)
        if rules.is_reserved(key):
            raise InvalidPolicy(
                f"no user can write {quoted(key)}, as it starts with 'aws:'"
            )
        first = spellings.setdefault(text.normalize(key), key)
        if first != key:
            raise InvalidPolicy(
                f'{quoted(first)} and {quoted(key)} are two spellings of one key'
            )
