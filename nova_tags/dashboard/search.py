"""A search for resources. Its address has the native API's own parameters."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self
from urllib import parse

from django.utils.translation import gettext as _

from nova_tags import client
from nova_tags.model import errors, patterns

ANY = '*'
_TYPE, _KEY, _NOT_KEY = 'resource_type', 'tag-key', 'not-tag-key'
_TAG, _NOT_TAG = 'tag:', 'not-tag:'


class Condition(NamedTuple):
    text: str
    # The search without it.
    rest: 'Search'


@dataclasses.dataclass(frozen=True)
class Search:
    parameters: dict[str, list[str]]

    @classmethod
    def from_query(cls, query: Any) -> Self:
        given = {name: values for name, values in query.lists() if name != 'marker'}
        for name in given:
            # To pass over it would select more than was meant.
            if name not in (_TYPE, _KEY, _NOT_KEY) and not name.startswith(
                (_TAG, _NOT_TAG)
            ):
                raise errors.InvalidInput(
                    _('%s has no meaning in a search.') % errors.quoted(name)
                )
        return cls(given)

    @classmethod
    def for_tag(cls, key: str, value: str) -> Self:
        return cls({_TAG + key: [patterns.escape(value)]})

    def refined(self, kind: str, key: str, value: str, wanted: bool) -> 'Search':
        """Return it for another type, and with one more condition if there is a key."""
        given = {name: each for name, each in self.parameters.items() if name != _TYPE}
        if kind:
            given[_TYPE] = [kind]
        if key:
            name = (_TAG if wanted else _NOT_TAG) + key
            others = [each for each in given.get(name, ()) if each not in (ANY, value)]
            given[name] = [*others, value] if value else [ANY]
        elif value:
            raise errors.InvalidInput(_('Give the key that has this value.'))
        return Search(given)

    @property
    def query(self) -> str:
        return parse.urlencode(self.parameters, doseq=True, safe=':*')

    @property
    def kinds(self) -> list[str] | None:
        return self.parameters.get(_TYPE)

    @property
    def absent_keys(self) -> list[str]:
        """Return the keys that whoever searches is likely to fill in."""
        return [*self._by_key(_NOT_TAG)]

    def run(self, tags: client.Client) -> Iterator[client.Resource]:
        selector = client.Selector(
            self._by_key(_TAG),
            self.parameters.get(_KEY, ()),
            self._by_key(_NOT_TAG),
            self.parameters.get(_NOT_KEY, ()),
        )
        return tags.resources(self.kinds, selector)

    def conditions(self) -> list[Condition]:
        return [
            Condition(
                _worded(name, values),
                Search({k: v for k, v in self.parameters.items() if k != name}),
            )
            for name, values in self.parameters.items()
            if name != _TYPE
        ]

    def _by_key(self, prefix: str) -> dict[str, list[str]]:
        return {
            name.removeprefix(prefix): values
            for name, values in self.parameters.items()
            if name.startswith(prefix)
        }


def _worded(name: str, values: Sequence[str]) -> str:
    listed = _(' or ').join(value or '""' for value in values)
    if name in (_KEY, _NOT_KEY):
        tag = listed
    else:
        key = name.partition(':')[2]
        tag = key if values == [ANY] else f'{key} = {listed}'
    return (_('Has %s') if name.startswith('tag') else _('Lacks %s')) % tag
