"""How the values in a template and a stack's labels become a resource's tags."""

import collections
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from nova_tags.model import errors, heat, rules
from nova_tags.model.records import Tags

# Keys and values as a template gives them, which need not be text.
Pairs = list[tuple[Any, Any]]

# Ceilometer and alarms read keys with this prefix from metadata.
METERING_PREFIX = 'metering.'

_METADATA_KEY = re.compile(r'[a-zA-Z0-9_:. -]+')
_MAX_METADATA_VALUE_LENGTH = 255


def pairs(value: Any) -> Pairs:
    """Return the keys and values of a ``Tags`` or an ``ec2_tags`` property."""
    if isinstance(value, Mapping):
        return list(value.items())
    return [(tag[heat.KEY], tag[heat.VALUE]) for tag in value or []]


def with_metering_keys(given: Pairs, metering_keys: Iterable[str]) -> Pairs:
    """Add the keys that a group adds, which count towards its members' limit."""
    given_keys = [key for key, _ in given]
    return [(key, '') for key in metering_keys if key not in given_keys] + given


def parse(given: Pairs) -> Tags:
    """Turn pairs into tags, or raise the TagError of the first invalid one."""
    tags = rules.from_pairs(_as_text_pair(key, value) for key, value in given)
    rules.check_tags(tags)
    for key in tags:
        if rules.is_reserved(key):
            raise errors.ReservedKey(key)
    return tags


class StackTag(NamedTuple):
    key: str
    value: str


def parse_stack_tag(label: str) -> StackTag | None:
    """Read a stack's tag ``key=value``. Return None for a plain label."""
    key, equals, value = label.partition('=')
    # Spaces go, since people type "--tags 'a=1, b=2'".
    return StackTag(key.strip(), value.strip()) if equals and key.strip() else None


class SkippedTag(NamedTuple):
    # Such as "stack tag 'aws:team=web'".
    description: str
    reason: str


class MergedTags:
    """Collects tags. The first source of a key wins, and invalid tags are skipped."""

    def __init__(self, tags: Mapping[str, str] | None = None) -> None:
        self.tags: Tags = dict(tags or {})
        self.skipped: list[SkippedTag] = []

    def add_pairs(self, given: Pairs, noun: str = 'tag') -> None:
        # Of two equal keys, stock Heat keeps the last.
        by_key = {str(key): (key, value) for key, value in given}
        for name, (key, value) in by_key.items():
            self._add(key, [value], f'{noun} {errors.quoted(name)}')

    def add_stack_tags(self, labels: Iterable[str]) -> None:
        by_key: dict[str, dict[str, str]] = collections.defaultdict(dict)
        for label in sorted(labels):
            if tag := parse_stack_tag(label):
                by_key[tag.key][label] = tag.value
        for key, values_by_label in by_key.items():
            names = ' and '.join(map(errors.quoted, values_by_label))
            self._add(key, values_by_label.values(), f'stack tag {names}')

    def _add(self, key: Any, values: Iterable[Any], description: str) -> None:
        try:
            if _as_text(key, 'A tag key') not in self.tags:
                tag = parse([(key, value) for value in values])
                rules.check_count([*self.tags, *tag])
                self.tags |= tag
        except errors.TagError as error:
            self.skipped.append(SkippedTag(description, str(error)))


def fits_metadata(key: str, value: str) -> bool:
    """Tell whether Nova accepts a tag as a server's metadata."""
    is_short = len(value) <= _MAX_METADATA_VALUE_LENGTH
    return is_short and bool(_METADATA_KEY.fullmatch(key))


def is_metering_key(key: str) -> bool:
    return key.startswith(METERING_PREFIX)


def unfit_metering_keys(tags: Mapping[str, str]) -> list[str]:
    """Return the keys that need a copy in metadata which Nova would refuse."""
    return [
        key
        for key, value in tags.items()
        if is_metering_key(key) and not fits_metadata(key, value)
    ]


def _as_text_pair(given_key: Any, value: Any) -> tuple[str, str]:
    key = _as_text(given_key, 'A tag key')
    return key, _as_text(value, f'The value of tag {errors.quoted(key)}')


def _as_text(value: Any, description: str) -> str:
    if value is None or isinstance(value, str):
        return value or ''
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    raise errors.InvalidInput(f'{description} must be text, not a list or a map')
