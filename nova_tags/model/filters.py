"""Filters as callers give them, and what they ask of a tag."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import errors, patterns, rules

MAX_FILTERS = 50
MAX_FILTER_VALUES = 200
# Room for the longest value with every character escaped.
MAX_FILTER_LENGTH = 2 * rules.MAX_VALUE_LENGTH

TAG_PREFIX = 'tag:'
TAG_KEY = 'tag-key'
TAG_VALUE = 'tag-value'
NEGATION = 'not-'


class Filter(NamedTuple):
    """Matches if any value does. Several filters must all match."""

    name: str
    values: Sequence[str]


@dataclasses.dataclass(frozen=True)
class TagCondition:
    """What one tag must be like. None asks nothing."""

    keys: patterns.AnyOf | None = None
    values: patterns.AnyOf | None = None

    @property
    def is_wild(self) -> bool:
        return any(part and part.wild for part in (self.keys, self.values))

    def matches(self, key: str, value: str) -> bool:
        return (self.keys is None or self.keys.matches(key)) and (
            self.values is None or self.values.matches(value)
        )


class Selection(NamedTuple):
    """The UUIDs that some selectors leave. Deleted resources may be among them."""

    # None stands for all.
    included: set[str] | None
    excluded: set[str]

    def includes(self, uuid: str) -> bool:
        return uuid not in self.excluded and (
            self.included is None or uuid in self.included
        )


def check_limits(
    filters: Sequence[Filter], max_length: int = MAX_FILTER_LENGTH
) -> None:
    values = [value for given in filters for value in given.values]
    if len(filters) > MAX_FILTERS:
        raise errors.TooManyFilters(f'A request can have at most {MAX_FILTERS} filters')
    if len(values) > MAX_FILTER_VALUES:
        raise errors.TooManyFilters(
            f'The filters of a request can have at most {MAX_FILTER_VALUES} values'
        )
    if any(
        len(text) > max_length for text in [*values, *(given.name for given in filters)]
    ):
        raise errors.TooManyFilters(
            f"A filter's name or value can have at most {max_length} characters"
        )


def is_tag_filter(name: str) -> bool:
    return name in (TAG_KEY, TAG_VALUE) or name.startswith(TAG_PREFIX)


def is_selector(name: str) -> bool:
    """Tell whether this is a tag filter or, on the native API, its negation."""
    return is_tag_filter(name.removeprefix(NEGATION))


def tag_condition(given: Filter) -> TagCondition:
    values = patterns.AnyOf(given.values)
    if given.name == TAG_KEY:
        return TagCondition(keys=values)
    if given.name == TAG_VALUE:
        return TagCondition(values=values)
    if given.name.startswith(TAG_PREFIX):
        key = patterns.escape(given.name.removeprefix(TAG_PREFIX))
        return TagCondition(patterns.AnyOf([key]), values)
    raise unknown(given.name)


def selector_predicate(
    selectors: Sequence[Filter],
) -> Callable[[Mapping[str, str]], bool]:
    """Return a test of whether a resource's tags pass every selector."""
    conditions = [
        (
            tag_condition(Filter(name.removeprefix(NEGATION), values)),
            is_tag_filter(name),
        )
        for name, values in selectors
    ]
    return lambda tags: all(
        any(condition.matches(*tag) for tag in tags.items()) == is_wanted
        for condition, is_wanted in conditions
    )


def unknown(name: str) -> errors.InvalidInput:
    return errors.InvalidInput(f'The filter {errors.quoted(name)} is invalid')
