"""Tags, and whose they are."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

Tags = dict[str, str]
# A resource as its own service's API shows it.
ApiRecord = dict[str, Any]


class ResourceKey(NamedTuple):
    """One project's set of tags on one resource."""

    project_id: str
    resource_type: str
    resource_id: str

    @property
    def position(self) -> tuple[str, str]:
        """Its place in a list of resources."""
        return self.resource_type, self.resource_id


# The names of resources, as far as they are known.
Names = Mapping[ResourceKey, str | None]


class Tag(NamedTuple):
    project_id: str
    resource_type: str
    resource_id: str
    key: str
    value: str

    @property
    def resource_key(self) -> ResourceKey:
        return ResourceKey(self.project_id, self.resource_type, self.resource_id)

    @property
    def position(self) -> Sequence[str]:
        return [*self.resource_key, self.key]


class Change(NamedTuple):
    resource_key: ResourceKey
    before: Tags
    after: Tags


def flatten(resources: Iterable[tuple[ResourceKey, Tags]]) -> Iterator[Tag]:
    for resource_key, tags in resources:
        for key, value in tags.items():
            yield Tag(*resource_key, key, value)
