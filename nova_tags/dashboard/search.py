"""A search for resources. Its address has the native API's own parameters."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self
from urllib import parse

from django.utils.translation import gettext as _

from nova_tags import client
from nova_tags.client import records
from nova_tags.dashboard.listing import NAME, PAGE, SORT, Listing
from nova_tags.model import errors, filters, patterns

ANY = '*'
_TYPE = 'resource_type'
_TAG, _NOT_TAG = filters.TAG_PREFIX, filters.NEGATION + filters.TAG_PREFIX
_KEY, _NOT_KEY = filters.TAG_KEY, filters.NEGATION + filters.TAG_KEY


class Condition(NamedTuple):
    text: str
    # The search without it.
    rest: 'Search'


@dataclasses.dataclass(frozen=True)
class Search:
    parameters: dict[str, list[str]]

    @classmethod
    def from_query(cls, query: Any) -> Self:
        given = {name: values for name, values in query.lists() if name != PAGE}
        for name in given:
            # To pass over it would select more than was meant.
            if name not in (_TYPE, _KEY, _NOT_KEY, NAME, SORT) and not name.startswith(
                (_TAG, _NOT_TAG)
            ):
                raise errors.InvalidInput(
                    _('%s has no meaning in a search.') % errors.quoted(name)
                )
        return cls(given)

    @classmethod
    def for_tag(cls, key: str, value: str) -> Self:
        return cls({_TAG + key: [patterns.escape(value)]})

    def without(self, name: str) -> 'Search':
        parameters = dict(self.parameters)
        parameters.pop(name, None)
        return Search(parameters)

    def with_parameter(self, name: str, value: str) -> 'Search':
        """An empty value leaves the parameter out."""
        return Search(
            self.without(name).parameters | ({name: [value]} if value else {})
        )

    @property
    def name_part(self) -> str:
        return self.parameters.get(NAME, [''])[-1]

    def page(self, tags: client.Client, listing: Listing) -> list[records.Resource]:
        query = [
            (name, value)
            for name, values in self.without(NAME).without(SORT).parameters.items()
            for value in values
        ]
        found, listing.count = tags.reports.sorted_resources([*query, *listing.query])
        return found

    def refined(self, type_name: str, key: str, value: str, negate: bool) -> 'Search':
        """Return it for another type, and with one more condition if there is a key."""
        given = self.without(_TYPE).parameters
        if type_name:
            given[_TYPE] = [type_name]
        if key:
            name = (_NOT_TAG if negate else _TAG) + key
            others = [
                other for other in given.get(name, ()) if other not in (ANY, value)
            ]
            given[name] = [*others, value] if value else [ANY]
        elif value:
            raise errors.InvalidInput(_('Give the key that has this value.'))
        return Search(given)

    @property
    def query(self) -> str:
        return parse.urlencode(self.parameters, doseq=True, safe=':*')

    @property
    def type_names(self) -> list[str] | None:
        return self.parameters.get(_TYPE)

    @property
    def absent_keys(self) -> list[str]:
        """Return the keys that whoever searches is likely to fill in."""
        return list(self._by_key(_NOT_TAG))

    def run(self, tags: client.Client) -> Iterator[records.Resource]:
        selector = client.Selector(
            self._by_key(_TAG),
            self.parameters.get(_KEY, ()),
            self._by_key(_NOT_TAG),
            self.parameters.get(_NOT_KEY, ()),
        )
        wanted = self.name_part.casefold()
        return (
            resource
            for resource in tags.resources(self.type_names, selector)
            if wanted in (resource.name or resource.resource_id).casefold()
        )

    def conditions(self) -> list[Condition]:
        return [
            Condition(_describe(name, values), self.without(name))
            for name, values in self.parameters.items()
            if name not in (_TYPE, NAME, SORT)
        ]

    def _by_key(self, prefix: str) -> dict[str, list[str]]:
        return {
            name.removeprefix(prefix): values
            for name, values in self.parameters.items()
            if name.startswith(prefix)
        }


def _describe(name: str, values: Sequence[str]) -> str:
    listed = _(' or ').join(value or '""' for value in values)
    if name in (_KEY, _NOT_KEY):
        tag = listed
    else:
        key = name.partition(':')[2]
        tag = key if values == [ANY] else f'{key} = {listed}'
    sentence = _('Lacks %s') if name.startswith(filters.NEGATION) else _('Has %s')
    return sentence % tag
