"""Pages of resources for people: by name or by type, with the count of all."""

from collections.abc import Iterable
from typing import NamedTuple

from nova_tags.model import resource_types
from nova_tags.model.records import ResourceKey
from nova_tags.service.inventory import Entry

SORTS = ('name', '-name', 'type', '-type')


class SortedPage(NamedTuple):
    name_part: str
    sort: str
    offset: int
    limit: int

    def select(self, entries: Iterable[Entry]) -> tuple[list[Entry], int]:
        """Return the page, and the count. No service can sort them for us."""
        wanted = self.name_part.casefold()
        found = [entry for entry in entries if wanted in _name(entry)]
        found.sort(key=self._order, reverse=self.sort.startswith('-'))
        return found[self.offset : self.offset + self.limit], len(found)

    def _order(self, entry: Entry) -> tuple[str, bool, str, ResourceKey]:
        label = resource_types.TYPES[entry.resource_key.resource_type].label
        group = label if self.sort.endswith('type') else ''
        return group, not entry.name, _name(entry), entry.resource_key


def _name(entry: Entry) -> str:
    return (entry.name or entry.resource_key.resource_id).casefold()
