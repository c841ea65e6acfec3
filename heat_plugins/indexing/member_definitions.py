"""Members' definitions, resolved outside their group and handed down to it.

A group written inside another resource lives in a stack that has no parameters.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

from heat_plugins.indexing.scope import IndexFailure, Resolved, substitute

# Holds the definitions by index. An outer ResourceGroup puts it in the metadata of the
# inner one's resource_def. A scaling group, whose members keep their definitions when
# the plugin is off, and a chain put it in the group's own metadata, which stock Heat
# ignores, and leave resource_def as stock Heat has it.
METADATA_KEY = 'nova_tags:members'
# In a definition for which an entry was missing: the reason.
FAILURE = 'failure'

ByIndex = Mapping[str, Resolved]


@dataclasses.dataclass(frozen=True)
class PrecomputedMembers:
    by_index: ByIndex
    variable: str
    shared: Resolved | None

    def resolve(self, index: str, strict: bool) -> Resolved:
        if index not in self.by_index:
            raise IndexFailure(reason=f'For index {index}: a list or map has no entry')
        if strict and FAILURE in self.by_index[index]:
            raise IndexFailure(reason=self.by_index[index][FAILURE])
        return self.by_index[index]

    def stock_definition(self) -> Resolved | None:
        return self.shared


def precomputed_for(
    definition: Any, resource_def: Resolved, variable: str
) -> PrecomputedMembers | None:
    """Return what was handed to a group, given its resolved ``resource_def``."""
    if (by_index := read(definition)) is not None:
        return PrecomputedMembers(by_index, variable, resource_def)
    if (by_index := (resource_def.get('metadata') or {}).get(METADATA_KEY)) is not None:
        return PrecomputedMembers(by_index, variable, None)
    return None


def read(definition: Any) -> ByIndex | None:
    metadata = definition.render_hot().get('metadata')
    return metadata.get(METADATA_KEY) if isinstance(metadata, dict) else None


def attach(definition: Any, by_index: ByIndex | None) -> Any:
    if not by_index:
        return definition
    return definition.freeze(metadata={**definition.metadata(), METADATA_KEY: by_index})


def differ(one: ByIndex | None, other: ByIndex | None) -> bool:
    """Which spare indexes each has does not matter."""
    if not (one and other):
        return bool(one or other)
    return any(one[index] != other[index] for index in one.keys() & other.keys())


def match_stock(by_index: ByIndex, shared: Resolved | None, variable: str) -> bool:
    """Tell whether stock Heat makes the same members from the shared definition."""

    def finished(resolved: Resolved, index: str) -> Resolved:
        filled = substitute(resolved.get('properties'), variable, index)
        return {**resolved, 'properties': filled}

    return shared is not None and all(
        finished(shared, index) == finished(own, index)
        for index, own in by_index.items()
    )
