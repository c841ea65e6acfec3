"""OS::Heat::AutoScalingGroup and OS::Heat::ResourceChain, which have no index.

They resolve their members' functions, and so do that for a ResourceGroup within too.
"""

import contextlib
from typing import Any

from heat.common import grouputils
from heat.engine.resources.openstack.heat import resource_chain

from heat_plugins.engine import events, private, stacks
from heat_plugins.indexing import (
    levels,
    limits,
    member_definitions,
    members,
    nested_groups,
    scope,
    targets,
    update_reason,
)
from heat_plugins.indexing.update_reason import UpdateReason


class _GroupParent(targets.ReadByIndex):
    # The definition being updated to, which Heat adopts only afterwards.
    _incoming: Any = None

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(
            name, nested_groups.indexed(type(self), definition, stack), stack
        )

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        after = nested_groups.indexed(type(self), after, self.stack)
        return super().update(after, *args, **kwargs)

    def minimum_size(self) -> int:
        raise NotImplementedError

    @property
    def _nested_group(self) -> nested_groups.NestedGroup | None:
        return nested_groups.find_in(self.properties.data)

    def validate_nested_stack(self) -> None:
        try:
            limits.check(self.minimum_size())
            if nested := self._nested_group:
                indexes = nested.indexes(self.properties)
                limits.check(max(self.minimum_size(), 1) * indexes.count)
                if not indexes.spare:
                    nested.check(indexes)
        except (scope.IndexFailure, limits.TooMany) as error:
            raise members.invalid(self.stack, self.name, error) from error
        with self._sampling():
            super().validate_nested_stack()

    def get_nested_parameters_stack(self) -> Any:
        with self._sampling():
            return super().get_nested_parameters_stack()

    def _sampling(self) -> contextlib.AbstractContextManager[None]:
        if nested := self._nested_group:
            return nested.scope.sampling()
        return contextlib.nullcontext()

    def handle_create(self) -> Any:
        limits.check(self.minimum_size())
        return super().handle_create()

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> Any:
        self._incoming = json_snippet
        self.properties = json_snippet.properties(self.properties_schema, self.context)
        limits.check(self.minimum_size())
        return super().handle_update(
            json_snippet, tmpl_diff, self.changes(prop_diff or {})
        )

    def changes(self, prop_diff: Any) -> Any:
        return prop_diff

    def _by_index(
        self, nested: nested_groups.NestedGroup | None
    ) -> member_definitions.ByIndex | None:
        if nested is None:
            # A scaling group or a chain further out may have worked them out.
            return member_definitions.read(self._incoming or self.t)
        try:
            return nested.by_index(self.properties, stacks.has_real_values(self.stack))
        except limits.TooMany as error:
            is_signalled = self.id and self.status != self.IN_PROGRESS
            if (
                not is_signalled
                and update_reason.of(self.stack) is UpdateReason.REQUEST
            ):
                raise
            self._warn_of_no_index(error)
            return None

    def _warn_of_no_index(self, reason: object) -> None:
        events.warn(self, f'going on, but functions see no index. {reason}')


class ScalingGroup(_GroupParent):
    def minimum_size(self) -> int:
        given = self.properties
        return given[self.DESIRED_CAPACITY] or given[self.MIN_SIZE] or 0

    def _get_resource_definition(self) -> Any:
        definition = super()._get_resource_definition()
        # For a signal, Heat puts stored values in place of the properties' functions.
        is_frozen = not self._nested_group and self.status != self.IN_PROGRESS
        written = private.parsed_properties(self.t)
        if is_frozen and (nested := nested_groups.find_in(written)):
            return self._for_signal(definition, nested)
        return member_definitions.attach(definition, self._by_index(self._nested_group))

    def _for_signal(self, definition: Any, nested: nested_groups.NestedGroup) -> Any:
        """Copy a sibling. If none has real values, work them out."""
        for _, sibling in reversed(grouputils.get_member_definitions(self)):
            by_index = member_definitions.read(sibling)
            if by_index and sibling == member_definitions.attach(definition, by_index):
                return sibling
        stored = levels.part_at(self.properties.data, (*nested.path, 'resource_def'))
        try:
            stacks.load_dependencies(self)
            if nested.result() == stored:
                return member_definitions.attach(definition, self._by_index(nested))
            self._warn_of_no_index('Their inputs have changed since the last update')
        except levels.FUNCTION_ERRORS as error:
            self._warn_of_no_index(error)
        return definition

    def changes(self, prop_diff: Any) -> Any:
        """Heat compared what stock Heat hands down, but not what each index gets."""
        had_nested = nested_groups.find_in(private.parsed_properties(self.t))
        definitions = self.t, self._incoming or self.t
        has_precomputed = any(map(member_definitions.read, definitions))
        uses_index = self._nested_group or had_nested or has_precomputed
        if self.RESOURCE in prop_diff or not uses_index:
            return prop_diff
        if (reason := update_reason.of(self.stack)) is UpdateReason.SIGNAL:
            return prop_diff
        wanted = self._by_index(self._nested_group)
        for _, member in grouputils.get_member_definitions(self, include_failed=True):
            had = member_definitions.read(member)
            if (had or reason is UpdateReason.REQUEST) and member_definitions.differ(
                had, wanted
            ):
                return {**prop_diff, self.RESOURCE: self.properties[self.RESOURCE]}
        return prop_diff


class ResourceChain(_GroupParent, resource_chain.ResourceChain):
    """Resources of several types, made with the same properties."""

    def minimum_size(self) -> int:
        return len(self.properties[self.RESOURCES] or ())

    def _build_resource_definition(
        self, resource_name: str, resource_type: str, depends_on: Any = None
    ) -> Any:
        definition = super()._build_resource_definition(
            resource_name, resource_type, depends_on
        )
        if not stacks.is_a(levels.class_of(resource_type, self.stack), *levels.CLASSES):
            return definition
        return member_definitions.attach(definition, self._by_index(self._nested_group))
