"""OS::Heat::AutoScalingGroup and OS::Heat::ResourceChain, which have no index.

They resolve their members' functions, and so do that for a ResourceGroup within too.
"""

import contextlib
from typing import Any

from heat.common import grouputils
from heat.engine import stk_defn
from heat.engine.resources.openstack.heat import resource_chain

from heat_plugins.engine import events, private, stacks
from heat_plugins.indexing import (
    handed,
    holders,
    limits,
    members,
    occasions,
    scope,
    targets,
)
from heat_plugins.indexing.occasions import Occasion


class _Holder(targets.ReadByIndex):
    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, holders.indexed(type(self), definition, stack), stack)

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        after = holders.indexed(type(self), after, self.stack)
        return super().update(after, *args, **kwargs)

    def least_size(self) -> int:
        raise NotImplementedError

    def group_within(self) -> scope.Resolved:
        """Return the properties and the update policy of the group within."""
        raise NotImplementedError

    @property
    def _held(self) -> holders.Held | None:
        return holders.held_in(self.properties.data)

    def validate_nested_stack(self) -> None:
        try:
            limits.check(self.least_size())
            if held := self._held:
                indexes = held.indexes(self.group_within())
                limits.check(max(self.least_size(), 1) * indexes.count)
                if not indexes.spare:
                    held.check(indexes)
        except (scope.IndexFailure, limits.TooMany) as error:
            raise members.invalid(self.stack, self.name, error) from error
        with self._sampling():
            super().validate_nested_stack()

    def get_nested_parameters_stack(self) -> Any:
        with self._sampling():
            return super().get_nested_parameters_stack()

    def _sampling(self) -> contextlib.AbstractContextManager[None]:
        return self._held.scope.sampling() if self._held else contextlib.nullcontext()

    def handle_create(self) -> Any:
        self._begin()
        return super().handle_create()

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> Any:
        self.properties = json_snippet.properties(self.properties_schema, self.context)
        self._begin()
        return super().handle_update(
            json_snippet, tmpl_diff, self.changes(prop_diff or {})
        )

    def changes(self, prop_diff: Any) -> Any:
        return prop_diff

    def _begin(self) -> None:
        limits.check(self.least_size())
        if missed := holders.missed_lookup(self.properties.data, self.stack):
            events.warn(
                self,
                f'only a ResourceGroup has an index, so a function here gives an empty '
                f'value. {missed}',
            )

    def _by_index(self, held: holders.Held | None) -> handed.ByIndex | None:
        try:
            strict = stacks.has_real_values(self.stack)
            return held.by_index(self.group_within(), strict) if held else None
        except limits.TooMany as error:
            is_signalled = self.id and self.status != self.IN_PROGRESS
            if not is_signalled and occasions.of(self.stack) is Occasion.REQUEST:
                raise
            self._warn_of_no_index(error)
            return None

    def _warn_of_no_index(self, reason: object) -> None:
        events.warn(self, f'going on, but functions see no index. {reason}')


class ScalingGroup(_Holder):
    def least_size(self) -> int:
        given = self.properties
        return given[self.DESIRED_CAPACITY] or given[self.MIN_SIZE] or 0

    def group_within(self) -> scope.Resolved:
        return self.properties[self.RESOURCE]

    def _get_resource_definition(self) -> Any:
        definition = super()._get_resource_definition()
        if self._held or self.status == self.IN_PROGRESS:
            return handed.marked(definition, self._by_index(self._held))
        # For a signal, Heat puts stored values in place of the properties' functions.
        held = holders.held_in(private.parsed_properties(self.t))
        return self._for_signal(definition, held) if held else definition

    def _for_signal(self, definition: Any, held: holders.Held) -> Any:
        """Copy a sibling. If none has real values, work them out."""
        for _, sibling in reversed(grouputils.get_member_definitions(self)):
            by_index = handed.mark_of(sibling)
            if by_index and sibling == handed.marked(definition, by_index):
                return sibling
        stored = private.parsed_properties(definition).get('resource_def')
        try:
            for name in self.t.required_resource_names() & set(self.stack):
                data = self.stack[name].node_data()
                stk_defn.update_resource_data(self.stack.defn, name, data)
            if held.result() == stored:
                return handed.marked(definition, self._by_index(held))
            self._warn_of_no_index('Their inputs have changed since the last update')
        except members.FUNCTION_ERRORS as error:
            self._warn_of_no_index(error)
        return definition

    def changes(self, prop_diff: Any) -> Any:
        """Heat compared what stock Heat hands down, but not what each index gets."""
        was_held = holders.held_in(private.parsed_properties(self.t))
        if self.RESOURCE in prop_diff or not (self._held or was_held):
            return prop_diff
        if (occasion := occasions.of(self.stack)) is Occasion.SIGNAL:
            return prop_diff
        wanted = self._by_index(self._held)
        for _, member in grouputils.get_member_definitions(self, include_failed=True):
            had = handed.mark_of(member)
            if (had or occasion is Occasion.REQUEST) and handed.differ(had, wanted):
                return {**prop_diff, self.RESOURCE: self.properties[self.RESOURCE]}
        return prop_diff


class ResourceChain(_Holder, resource_chain.ResourceChain):
    """Resources of several types, made with the same properties."""

    def least_size(self) -> int:
        return len(self.properties[self.RESOURCES] or ())

    def group_within(self) -> scope.Resolved:
        return {'properties': self.properties[self.RESOURCE_PROPERTIES]}

    def _build_resource_definition(
        self, resource_name: str, resource_type: str, depends_on: Any = None
    ) -> Any:
        definition = super()._build_resource_definition(
            resource_name, resource_type, depends_on
        )
        if not (self._held and members.is_group({'type': resource_type}, self.stack)):
            return definition
        return handed.marked(definition, self._by_index(self._held))
