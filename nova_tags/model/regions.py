"""Which region a resource is in, for regions that share a tag database."""

from collections.abc import Collection
from typing import NamedTuple


class RegionMark(NamedTuple):
    """Stored with a resource. Both are None if an earlier release stored it."""

    # None if nova.conf names no region.
    region_name: str | None = None
    # One of Nova's cells, since two clouds can give their regions the same name.
    cell_uuid: str | None = None

    @property
    def is_set(self) -> bool:
        return any(self)

    def is_of(self, region_name: str | None, cell_uuids: Collection[str]) -> bool:
        names = {self.region_name, region_name} - {None}
        has_our_cell = self.cell_uuid is None or self.cell_uuid in cell_uuids
        return self.is_set and len(names) <= 1 and has_our_cell
