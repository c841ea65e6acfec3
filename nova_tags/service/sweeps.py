"""What the jobs share that go through every resource of a type and change tags."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from nova_tags.model import errors, history, resource_types
from nova_tags.model.records import Change, ResourceKey

# Not at run time: it imports Nova, which listing the jobs does without.
if TYPE_CHECKING:
    from nova_tags.providers.base import Resource

BATCH_SIZE = 200
_MAX_PROJECT_ID_LENGTH = 64


@dataclasses.dataclass
class Sweep:
    dry_run: bool
    # Is called before each write, and raises to end the run.
    before_write: Callable[[], None]
    report: Callable[[str], None]
    changed: int = 0
    skipped: int = 0

    def note_changes(self, changes: Iterable[Change]) -> None:
        for resource, before, after in changes:
            for key, _, value in history.differences(before, after):
                self.changed += 1
                if self.dry_run:
                    self.report(
                        f'{_tag(resource, key)} would be {errors.quoted_value(value)}.'
                    )

    def skip(self, resource: ResourceKey, key: str, why: object) -> None:
        self.skipped += 1
        self.report(f'{_tag(resource, key)} is skipped: {why}')

    @property
    def summary(self) -> str:
        done = 'Would change' if self.dry_run else 'Changed'
        return f'{done} {self.changed} tags, and skipped {self.skipped}.'


def owned(
    type_name: str, resources: Iterable[Resource]
) -> Iterator[tuple[ResourceKey, Resource]]:
    """Leave out what belongs to no project, such as a router's gateway port."""
    for resource in resources:
        if resource.owner and len(resource.owner) <= _MAX_PROJECT_ID_LENGTH:
            yield ResourceKey(resource.owner, type_name, resource.id), resource


def _tag(resource: ResourceKey, key: str) -> str:
    noun = resource_types.noun(resource.resource_type)
    return f'The tag {errors.quoted(key)} of the {noun} {resource.resource_id}'
