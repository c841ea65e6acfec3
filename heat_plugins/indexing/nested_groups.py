"""A ResourceGroup that is written inside a scaling group or a chain, at any depth."""

import contextlib
from collections.abc import Mapping
from typing import Any

from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import private
from heat_plugins.indexing import levels, limits, member_definitions, members, names
from heat_plugins.indexing.scope import IndexFailure, Resolved, Scope


class NestedGroup(members.Members):
    """The ``resource_def`` of such a group.

    To the rest of Heat it is what it is on stock Heat, so the outer resource stores the
    same properties.
    """

    # From the outer resource's properties to the group's.
    path: levels.Path = ()

    def result(self) -> Resolved:
        self.start_pass()
        return self.stock_definition() or super().result()

    def indexes(self, outer_properties: Any) -> names.Indexes:
        resolved = {self.path[0]: outer_properties[self.path[0]]}
        return names.in_use(
            levels.part_at(resolved, self.path),
            self.removed(),
            levels.update_policy_at(resolved, self.path),
        )

    def by_index(
        self, outer_properties: Any, strict: bool
    ) -> member_definitions.ByIndex | None:
        """Return what to hand down, unless stock Heat makes the same members."""
        self.start_pass()
        indexes = self.indexes(outer_properties)
        limits.check(indexes.count + indexes.spare)
        found = self.scope.resolve_members(
            indexes, lambda index: self._entry(index, strict)
        )
        if member_definitions.match_stock(
            found, self.stock_definition(), self.variable
        ):
            return None
        return found

    def _entry(self, index: str, strict: bool) -> Resolved | None:
        """Record a missing entry, so that the group itself can fail or go on."""
        try:
            return self.resolve(index, strict)
        except IndexFailure as failure:
            with contextlib.suppress(IndexFailure):
                lenient = self.resolve(index, strict=False)
                return lenient | {member_definitions.FAILURE: str(failure)}
        return None


def indexed(resource_class: type, definition: Any, stack: Any) -> Any:
    """Return the outer resource's definition, with a ``NestedGroup`` if needed."""
    properties = private.parsed_properties(definition)
    found = levels.find(resource_class, properties, stack.defn)
    depth = next(
        (position for position, level in enumerate(found) if level.variable), None
    )
    if depth is None:
        return definition
    path = found[depth].path
    scope = Scope(stack, (definition.name, *[names.ANY_MEMBER] * depth))
    nested = members.compiled(NestedGroup, levels.part_at(properties, path), scope)
    if nested is None:
        return definition
    nested.path = path
    changed = _with(properties, (*path, ResourceGroup.RESOURCE_DEF), nested)
    return private.with_properties(definition, changed)


def find_in(properties: Any) -> NestedGroup | None:
    while isinstance(properties := levels.chosen_branch(properties), Mapping):
        found = properties.get(ResourceGroup.RESOURCE_DEF)
        if isinstance(found, NestedGroup):
            return found
        is_chain = levels.IN_CHAIN[0] in properties
        step = levels.IN_CHAIN if is_chain else levels.IN_SCALING_GROUP
        properties = levels.part_at(properties, step)
    return None


def _with(snippet: Any, path: levels.Path, value: Any) -> Any:
    if not path:
        return value
    snippet = levels.chosen_branch(snippet)
    return {**snippet, path[0]: _with(snippet[path[0]], path[1:], value)}
