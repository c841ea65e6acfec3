"""Which resources a request is about."""

import dataclasses
from collections.abc import Mapping, Sequence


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
        named = [
            *((f'tag:{key}', values) for key, values in self.tags.items()),
            *((f'not-tag:{key}', values) for key, values in self.not_tags.items()),
        ]
        if empty := [name for name, values in named if values != '' and not values]:
            # Leaving it out would select more than was asked for.
            raise ValueError(f'{empty[0]} has no values')
        named += [('tag-key', self.keys), ('not-tag-key', self.not_keys)]
        return [
            (name, value)
            for name, values in named
            for value in ([values] if isinstance(values, str) else values)
        ]
