"""Filters on the fields of the items that an action returns."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jmespath

from nova_tags.api.aws.values import as_text
from nova_tags.model import filters, patterns
from nova_tags.providers import base, lookup
from nova_tags.providers.caller import Caller

Item = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Field:
    # A JMESPath into the item.
    path: str
    # Set if the field holds an EC2 id, for which a filter may then give a UUID.
    id_type: base.Provider | None = None


def within(name: str, path: str, known: Mapping[str, Field]) -> dict[str, Field]:
    """Return the filters of a part of an item, under a name and a path of its own."""
    return {
        name + its_name: Field(path + field.path, field.id_type)
        for its_name, field in known.items()
    }


def predicate(
    caller: Caller, fields: Mapping[str, Field], given: Sequence[filters.Filter]
) -> Callable[[Item], bool]:
    tests = []
    for name, values in given:
        if not (field := fields.get(name)):
            raise filters.unknown(name)
        if field.id_type:
            uuid_prefixes = lookup.uuid_prefixes(caller, values)[field.id_type.name]
            values = [*values, *map(field.id_type.ec2_id, uuid_prefixes)]
        tests.append((jmespath.compile(field.path), patterns.AnyOf(values)))
    return lambda item: all(
        any(map(wanted.matches, _texts(path.search(item)))) for path, wanted in tests
    )


def _texts(value: Any) -> list[str]:
    """Return a field's values as they are written in the answer."""
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [] if value is None else [as_text(value)]
