"""OpenStack's own string tags, of which those of the form key=value are tags too."""

import collections
from collections.abc import Collection, Iterable

from nova_tags.model import errors, rules


def values_by_key(strings: Iterable[str]) -> dict[str, set[str]]:
    values = collections.defaultdict(set)
    for string in strings:
        key, equals, value = string.partition('=')
        if equals:
            values[key].add(value)
    return dict(values)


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
