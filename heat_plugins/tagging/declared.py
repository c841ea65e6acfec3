"""The tags that templates and stacks ask for."""

import collections
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from heat.common import exception
from heat.engine import function, properties, resource

from nova_tags.model import errors, rules

Tags = dict[str, str]

KEY, VALUE, PROPAGATE_AT_LAUNCH = 'Key', 'Value', 'PropagateAtLaunch'

# The parameter of a group's hidden template whose default is the group's ec2_tags.
GROUP_TAGS = 'nova_tags:ec2_tags'


def list_schema(**more_fields: properties.Schema) -> properties.Schema:
    """Return the schema of the AWS types' ``Tags``."""
    # ANY, since Heat's STRING refuses 1.5 and turns true into "True".
    fields = {
        name: properties.Schema(
            properties.Schema.ANY, f"The tag's {name.lower()}.", required=True
        )
        for name in (KEY, VALUE)
    }
    return properties.Schema(
        properties.Schema.LIST,
        'EC2 tags.',
        schema=properties.Schema(
            properties.Schema.MAP, schema={**fields, **more_fields}
        ),
        update_allowed=True,
    )


def map_schema(subject: str = 'EC2 tags') -> properties.Schema:
    """Return the schema of the native types' ``ec2_tags``."""
    return properties.Schema(
        properties.Schema.MAP,
        f'{subject}, as a map of key to value.',
        update_allowed=True,
    )


def pairs(value: Any) -> list[tuple[Any, Any]]:
    """Return the keys and values of a property of either schema."""
    if isinstance(value, Mapping):
        return list(value.items())
    return [(tag[KEY], tag[VALUE]) for tag in value or []]


def to_tags(given: Iterable[tuple[Any, Any]]) -> Tags:
    tags: Tags = {}
    for raw_key, raw_value in given:
        key = _text(raw_key, 'A tag key')
        value = _text(raw_value, f'The value of tag {errors.quoted(key)}')
        if tags.setdefault(key, value) != value:
            raise errors.InvalidInput(
                f'The tag {errors.quoted(key)} is given twice, with different values'
            )
    return tags


class Due(NamedTuple):
    """All but the ``aws:`` tags that a resource is to have."""

    tags: Tags
    # Those that its template asks for. Only these may fail it.
    own: Tags
    # Why each of the others that were given is left out.
    skipped: list[str]


def for_resource(
    subject: resource.Resource, own: Iterable[tuple[Any, Any]], lenient: bool = False
) -> Due:
    """Check a resource's own tags, and add those of its groups and stacks that suit."""
    given = list(own)
    skipped: list[str] = []
    try:
        tags = _checked(given)
    except errors.TagError as error:
        if not lenient:
            raise invalid(subject, str(error)) from None
        tags = {}
        skipped += _add_suitable(tags, _named(given), 'tag')
    asked = dict(tags)
    for _, stack in reversed(subject.stack.object_path_in_stack()):
        skipped += _add_suitable(tags, _named(_of_group(stack)), "group's tag")
        skipped += _add_suitable(tags, _by_key(stack.tags), 'stack tag')
    return Due(tags, asked, skipped)


def _of_group(stack: Any) -> list[tuple[Any, Any]]:
    handed = (stack.t.t.get('parameters') or {}).get(GROUP_TAGS) or {}
    given = handed.get('default')
    return pairs(given) if isinstance(given, Mapping) else []


def _named(given: Iterable[tuple[Any, Any]]) -> dict[str, list[tuple[Any, Any]]]:
    return {errors.quoted(str(pair[0])): [pair] for pair in given}


def _checked(given: Iterable[tuple[Any, Any]]) -> Tags:
    tags = to_tags(given)
    if reserved := rules.Edit(tags).reserved_keys:
        raise errors.ReservedKey(reserved[0])
    return tags


def _add_suitable(
    tags: Tags, candidates: Mapping[str, list[tuple[Any, Any]]], noun: str
) -> Iterator[str]:
    """Add each whose key is still free, or yield why not."""
    for name, given in candidates.items():
        try:
            if given[0][0] not in list(tags):
                more = _checked(given)
                rules.check_count([*tags, *more])
                tags |= more
        except errors.TagError as error:
            yield f'skipping the {noun} {name}. {error}'


def known_pairs(subject: resource.Resource, name: str) -> list[tuple[Any, Any]]:
    """Return as much of a property as is known before the stack is built."""
    try:
        given = pairs(subject.properties[name])
    except (ValueError, TypeError):
        # Heat reports a property of the wrong shape, once it can tell.
        return []
    waits = any(function.dependencies(subject.properties.data.get(name)))
    if subject.stack.strict_validate and not waits:
        return given
    # Keys still to come are blank, or alike in the part that is known.
    return list({str(key): (key, value) for key, value in given if key}.values())


def invalid(subject: resource.Resource, message: str) -> Exception:
    path = [subject.stack.t.RESOURCES, subject.name]
    return exception.StackValidationFailed(
        error='Tag error', path=path, message=message
    )


def _by_key(stack_tags: Iterable[str]) -> dict[str, list[tuple[str, str]]]:
    """Return the pairs of each key, under the stack tags that they were written as."""
    written = collections.defaultdict(list)
    for tag in sorted(stack_tags):
        key, equals, value = tag.partition('=')
        # Spaces go, since people type "--tags 'a=1, b=2'".
        if equals and key.strip():
            written[key.strip()].append((errors.quoted(tag), value.strip()))
    return {
        ' and '.join(name for name, _ in each): [(key, value) for _, value in each]
        for key, each in written.items()
    }


def _text(value: Any, subject: str) -> str:
    if value is None or isinstance(value, str):
        return value or ''
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    raise errors.InvalidInput(f'{subject} must be text, not a list or a map')
