"""Which tags a resource gets from its parents, such as a volume from its servers."""

import collections
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from nova_tags.model import rules
from nova_tags.model.records import Tags


class Derived(NamedTuple):
    """A value that nobody set by hand, so that an inherited one may replace it."""

    value: str
    # Where it came from. None is a policy's default.
    parent_id: str | None = None


class Offer(NamedTuple):
    # The keys on which the parents agree, and those on which they do not.
    tags: Tags
    disputed: list[str]


def offer(parents: Iterable[Mapping[str, str]], keys: Collection[str] | None) -> Offer:
    """Return what parents with these tags pass on. With no ``keys``, all pass."""
    values = collections.defaultdict(set)
    for tags in parents:
        for key, value in tags.items():
            if not rules.is_reserved(key) and (keys is None or key in keys):
                values[key].add(value)
    agreed = {key: min(found) for key, found in values.items() if len(found) == 1}
    return Offer(agreed, [key for key in values if key not in agreed])
