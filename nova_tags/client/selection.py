"""Which resources a request is about."""

import dataclasses
from collections.abc import Mapping, Sequence

from nova_tags.client import exceptions
from nova_tags.model.filters import NEGATION, TAG_KEY, TAG_PREFIX


@dataclasses.dataclass(frozen=True)
class Selector:
    """Resources by their tags. Values, and bare keys, may hold EC2's wildcards.

    A resource must have every key in ``tags``, with one of the values given for it,
    and one of the ``keys``; and nothing that ``not_tags`` or ``not_keys`` match.
    """

    tags: Mapping[str, str | Sequence[str]] = dataclasses.field(default_factory=dict)
    keys: Sequence[str] = ()
    not_tags: Mapping[str, str | Sequence[str]] = dataclasses.field(
        default_factory=dict
    )
    not_keys: Sequence[str] = ()

    def as_query(self) -> list[tuple[str, str]]:
        query = []
        for prefix, tags in [('', self.tags), (NEGATION, self.not_tags)]:
            for key, values in tags.items():
                name = prefix + TAG_PREFIX + key
                if not (parameters := _parameters(name, values)):
                    raise exceptions.EmptyFilter(name)
                query += parameters
        query += _parameters(TAG_KEY, self.keys)
        query += _parameters(NEGATION + TAG_KEY, self.not_keys)
        return query


def _parameters(name: str, values: str | Sequence[str]) -> list[tuple[str, str]]:
    if isinstance(values, str):
        return [(name, values)]
    return [(name, value) for value in values]
