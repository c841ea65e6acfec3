"""Tags, and whose they are."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Tags = dict[str, str]


class Holder(NamedTuple):
    """One project's set of tags on one resource."""

    project_id: str
    resource_type: str
    resource_id: str


class Tag(NamedTuple):
    project_id: str
    resource_type: str
    resource_id: str
    key: str
    value: str

    @property
    def position(self) -> Sequence[str]:
        return self[:4]


class Change(NamedTuple):
    holder: Holder
    before: Tags
    after: Tags


def flattened(held: Iterable[tuple[Holder, Tags]]) -> Iterator[Tag]:
    return (Tag._make(holder + tag) for holder, tags in held for tag in tags.items())
