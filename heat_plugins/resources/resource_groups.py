"""OS::Heat::ResourceGroup."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from heat.common import grouputils
from heat.engine import rsrc_defn
from heat.engine.resources.openstack.heat import resource_group

from heat_plugins.engine import events, private, stacks
from heat_plugins.indexing import (
    limits,
    member_definitions,
    members,
    names,
    scope,
    targets,
    update_reason,
)
from heat_plugins.indexing.update_reason import UpdateReason

_Source = members.Members | member_definitions.PrecomputedMembers


class _PerMember(NamedTuple):
    """Goes where stock Heat passes around the one definition that all members share."""

    source: _Source
    keep_nulls: bool

    def definition(self, index: str, resolved: scope.Resolved) -> Any:
        if properties := resolved.get('properties'):
            kept = {
                name: value
                for name, value in properties.items()
                if self.keep_nulls or value is not None
            }
            properties = scope.substitute(kept, self.source.variable, index)
        return rsrc_defn.ResourceDefinition(
            index, resolved['type'], properties, resolved.get('metadata')
        )


class ResourceGroup(targets.ReadByIndex, resource_group.ResourceGroup):
    """A number of resources made from one definition.

    The index variable also works inside the definition's intrinsic functions.
    """

    _reason = UpdateReason.REQUEST
    # The definition being updated to, which Heat adopts only afterwards.
    _incoming: Any = None
    # The definitions of the members that are left as they are.
    _untouched: dict[str, Any] = {}
    # In a restore or a rollback, the definitions that the members had.
    _earlier: dict[str, Any] = {}
    # The member to validate, which in an update need not be the one that Heat picks.
    _validating: list[str] = []
    # The kinds of warning that this action has given.
    _warned: frozenset[str] = frozenset()

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, members.indexed(definition, stack), stack)

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        return super().update(members.indexed(after, self.stack), *args, **kwargs)

    @property
    def _members(self) -> members.Members | None:
        data = self.properties.data
        found = data.get(self.RESOURCE_DEF) if isinstance(data, dict) else None
        return found if isinstance(found, members.Members) else None

    def validate_nested_stack(self) -> None:
        try:
            limits.check(self.get_size() or 0)
            if indexed := self._members:
                settings = (
                    self.COUNT,
                    self.REMOVAL_POLICIES,
                    self.REMOVAL_POLICIES_MODE,
                )
                given = {name: self.properties[name] for name in settings}
                indexes = names.in_use(given, indexed.removed())
                if indexes.spare:
                    # Which members stay is known only once the update has begun.
                    return
                indexed.check(indexes)
                with self._sampling(indexes):
                    super().validate_nested_stack()
            elif self.get_size():
                shared = self.get_resource_def()
                is_per_member = isinstance(shared, _PerMember)
                with self._sampling(shared.source.by_index if is_per_member else ()):
                    super().validate_nested_stack()
        except (scope.IndexFailure, limits.TooMany) as error:
            raise members.invalid(self.stack, self.name, error) from error

    def get_nested_parameters_stack(self) -> Any:
        with self._sampling(()):
            return super().get_nested_parameters_stack()

    @contextlib.contextmanager
    def _sampling(self, indexes: Iterable[str]) -> Iterator[None]:
        """Have the first of the indexes stand for the group, and for those within."""
        self._validating = list(itertools.islice(indexes, 1))
        indexed = self._members
        try:
            with indexed.scope.sampling() if indexed else contextlib.nullcontext():
                yield
        finally:
            self._validating = []

    def _resource_names(self, size: int | None = None) -> Any:
        if self._validating:
            return iter(self._validating)
        return super()._resource_names(size)

    def get_resource_def(self, include_all: bool = False) -> Any:
        if indexed := self._members:
            indexed.start_pass()
            return _PerMember(indexed, include_all)
        shared = super().get_resource_def(include_all)
        source = shared and member_definitions.precomputed_for(
            self._incoming or self.t, shared, self.properties[self.INDEX_VAR]
        )
        return _PerMember(source, include_all) if source else shared

    def build_resource_definition(self, res_name: str, res_defn: Any) -> Any:
        if not isinstance(res_defn, _PerMember):
            return super().build_resource_definition(res_name, res_defn)
        if res_name in self._untouched:
            return self._untouched[res_name]
        real = res_defn.definition(res_name, self._resolved(res_defn.source, res_name))
        if res_name in self._earlier and (shared := res_defn.source.stock_definition()):
            kept = update_reason.keeping_stock_values(
                self._earlier[res_name], res_defn.definition(res_name, shared), real
            )
            if kept != real:
                self._warn_once(
                    'until the next update, members keep the values that they got '
                    'when functions did not see the index'
                )
            return kept
        return real

    def _resolved(self, source: _Source, index: str) -> scope.Resolved:
        try:
            return source.resolve(index, stacks.has_real_values(self.stack))
        except (scope.IndexFailure, limits.TooMany) as failure:
            if self._reason is UpdateReason.REQUEST:
                raise
            try:
                resolved = source.resolve(index, strict=False)
            except (scope.IndexFailure, limits.TooMany):
                if (shared := source.stock_definition()) is None:
                    raise failure from None
                resolved = shared
            self._warn_once(
                'going on with values that may be empty, which an update would refuse',
                f'. {failure}',
            )
            return resolved

    def _warn_once(self, message: str, example: str = '') -> None:
        if message not in self._warned:
            self._warned |= {message}
            events.warn(self, message + example)

    def handle_create(self) -> Any:
        self._begin()
        return super().handle_create()

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> Any:
        self._incoming = json_snippet
        self.properties = json_snippet.properties(self.properties_schema, self.context)
        if self._begin():
            # Heat has not compared each member: have it ask res_def_changed.
            prop_diff = {**prop_diff, self.RESOURCE_DEF: None}
        return super().handle_update(json_snippet, tmpl_diff, prop_diff)

    def _begin(self) -> bool:
        """Prepare for an action. Tell whether members have their own definitions."""
        limits.check(self.get_size() or 0)
        self._untouched, self._earlier, self._warned = {}, {}, frozenset()
        if not self._is_per_member():
            return False
        self._reason = update_reason.of(self.stack)
        earlier = update_reason.earlier_definitions(self, self._reason)
        if self._reason is UpdateReason.SIGNAL:
            self._untouched = earlier
        else:
            self._earlier = earlier
        return True

    def _is_per_member(self) -> bool:
        return isinstance(self.get_resource_def(), _PerMember)

    def res_def_changed(self, prop_diff: Any) -> bool:
        if not (self.update_policy[self.ROLLING_UPDATE] and self._is_per_member()):
            return super().res_def_changed(prop_diff)
        current = dict(grouputils.get_member_definitions(self, include_failed=True))
        staying = self._definitions(
            name for name in private.member_names(self) if name in current
        )
        return any(current[name] != definition for name, definition in staying.items())

    def _replace(self, min_in_service: int, batch_size: int, pause_sec: float) -> Any:
        if self._is_per_member():
            wanted = set(private.member_names(self))
            current = grouputils.get_member_definitions(self, include_failed=True)
            self._untouched = {
                name: definition for name, definition in current if name not in wanted
            }
            size = sum(name not in private.removed_names(self) for name, _ in current)
            batches = private.batches(self, size, batch_size, min_in_service)
            # Fail now, not after some batches. Keeping members in service may take
            # more of them, for a while, than the count.
            largest = max((capacity for capacity, _ in batches), default=0)
            self._definitions(private.member_names(self, largest))
        return super()._replace(min_in_service, batch_size, pause_sec)

    def _definitions(self, indexes: Iterable[str]) -> dict[str, Any]:
        shared = self.get_resource_def()
        return {
            index: self.build_resource_definition(index, shared) for index in indexes
        }
