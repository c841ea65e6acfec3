"""OpenStack's own tags: strings of the form key=value, and some items of metadata."""

import collections
import dataclasses
from collections.abc import Callable, Collection, Iterable, Mapping

from nova_tags.model import errors, rules
from nova_tags.model.records import Tags

METADATA_PREFIX = 'tag:'

ValuesByKey = dict[str, set[str]]


def values_by_key(strings: Iterable[str]) -> ValuesByKey:
    values = collections.defaultdict(set)
    for string in strings:
        key, equals, value = string.partition('=')
        if equals:
            values[key].add(value)
    return dict(values)


def from_metadata(
    metadata: Mapping[str, str], is_chosen: Callable[[str], bool]
) -> Tags:
    """Return the items with chosen keys and, in preference, those named tag:KEY."""
    tags = {}
    for key, value in metadata.items():
        if key.startswith(METADATA_PREFIX):
            tags[key.removeprefix(METADATA_PREFIX)] = value
        elif is_chosen(key):
            tags.setdefault(key, value)
    return tags


def as_values(tags: Mapping[str, str]) -> ValuesByKey:
    return {key: {value} for key, value in tags.items()}


def tag_value(key: str, values: Collection[str]) -> str:
    """Return the value that the strings of one key give, or raise why they cannot."""
    if len(values) > 1:
        raise errors.InvalidInput('it is given with several values')
    if rules.is_reserved(key):
        raise errors.ReservedKey(key)
    (value,) = values
    rules.check_tag(key, value)
    return value


def warning(key: str, cause: Exception) -> str:
    return f'The string tag for {errors.quoted(key)} made no tag: {cause}'


@dataclasses.dataclass
class StringChange:
    """What differs between two sets of strings. Other keys are never touched."""

    added: Tags = dataclasses.field(default_factory=dict)
    # For each key that only lost strings: their values, and the values that stay.
    removed: dict[str, tuple[set[str], set[str]]] = dataclasses.field(
        default_factory=dict
    )
    # Why each other key's new strings make no tag.
    invalid: dict[str, errors.TagError] = dataclasses.field(default_factory=dict)

    @classmethod
    def between(cls, before: Collection[str], after: Collection[str]) -> 'StringChange':
        return cls.between_values(values_by_key(before), values_by_key(after))

    @classmethod
    def between_values(cls, old: ValuesByKey, new: ValuesByKey) -> 'StringChange':
        change = cls()
        for key in sorted(old.keys() | new.keys()):
            had, has = old.get(key, set()), new.get(key, set())
            try:
                if has - had:
                    change.added[key] = tag_value(key, has - had)
                elif had - has:
                    change.removed[key] = had - has, has
            except errors.TagError as error:
                change.invalid[key] = error
        return change

    def removals(self, tags: Tags) -> dict[str, str | None]:
        """A tag goes with its string, or takes the value of the one that stays."""
        return {
            key: next(iter(staying), None)
            for key, (lost, staying) in self.removed.items()
            if tags.get(key) in lost and len(staying) <= 1
        }

    @property
    def warnings(self) -> list[str]:
        return [warning(key, cause) for key, cause in self.invalid.items()]

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed)
