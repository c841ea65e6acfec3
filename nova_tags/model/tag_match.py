"""The field ``match``, by which guards, expiry and schedules choose resources."""

from collections.abc import Mapping
from typing import Any

from nova_tags.model import errors, patterns, rules

TEXT = {'type': 'string'}
TEXT_OR_TEXTS = {'type': ['string', 'array'], 'items': TEXT, 'minItems': 1}
SCHEMA = {'type': 'object', 'additionalProperties': TEXT_OR_TEXTS}

_MAX_KEYS = 10
_MAX_VALUES = 50


def as_list(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else given


def rule_schema(required: list[str], **fields: Any) -> dict[str, Any]:
    return {
        'type': 'object',
        'properties': {'match': SCHEMA, **fields},
        'required': ['match', *required],
        'additionalProperties': False,
    }


class Match:
    """Every key must match. A key's values are alternatives, and take wildcards."""

    def __init__(self, given: Mapping[str, str | list[str]]) -> None:
        if not 1 <= len(given) <= _MAX_KEYS:
            raise errors.InvalidInput(f'match must have 1 to {_MAX_KEYS} keys')
        for key, values in given.items():
            if len(as_list(values)) > _MAX_VALUES:
                raise errors.InvalidInput(
                    f'match can have {_MAX_VALUES} values for a key'
                )
            for value in as_list(values):
                rules.check_tag(key, value)
        self._values = {key: patterns.AnyOf(as_list(given[key])) for key in given}

    @property
    def keys(self) -> list[str]:
        return list(self._values)

    def matches(self, tags: Mapping[str, str]) -> bool:
        return all(
            key in tags and values.matches(tags[key])
            for key, values in self._values.items()
        )

    def describe(self, tags: Mapping[str, str]) -> str:
        """Name the tags by which a resource matches."""
        return ' and '.join(errors.quoted(f'{key}={tags[key]}') for key in self._values)
