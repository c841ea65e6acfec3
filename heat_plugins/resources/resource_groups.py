"""OS::Heat::ResourceGroup and OS::Heat::ResourceChain."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from heat.common import exception, grouputils
from heat.engine import rsrc_defn
from heat.engine.resources.openstack.heat import resource_chain, resource_group

from heat_plugins.engine import private, stacks
from heat_plugins.indexing import members, names, scope, targets


class _PerMember(NamedTuple):
    """Goes where stock Heat passes around the one definition that all members share."""

    keep_nulls: bool


class ResourceGroup(targets.ReadByIndex, resource_group.ResourceGroup):
    """A number of resources made from one definition.

    The index variable also works inside the definition's intrinsic functions.
    """

    # During a rolling update, the definitions of the members that it will remove.
    _leaving: dict[str, Any] = {}
    # The member to validate, which in an update need not be the one that Heat picks.
    _validating: list[str] = []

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
            if indexed := self._members:
                indexed.start_pass()
                settings = (
                    self.COUNT,
                    self.REMOVAL_POLICIES,
                    self.REMOVAL_POLICIES_MODE,
                )
                given = {name: self.properties[name] for name in settings}
                needed, spare = names.in_use(given, indexed.stored())
                if spare:
                    # Which members stay is known only once the update has begun.
                    return
                for index in needed:
                    indexed.resolve(index, stacks.has_real_values(self.stack))
                self._validating = needed[:1]
            super().validate_nested_stack()
        except scope.IndexFailure as error:
            path = [self.stack.t.RESOURCES, self.name, self.RESOURCE_DEF]
            raise exception.StackValidationFailed(
                path=path, message=str(error)
            ) from error
        finally:
            self._validating = []

    def _resource_names(self, size: int | None = None) -> Any:
        return (
            iter(self._validating)
            if self._validating
            else super()._resource_names(size)
        )

    def get_resource_def(self, include_all: bool = False) -> Any:
        if indexed := self._members:
            indexed.start_pass()
            return _PerMember(keep_nulls=include_all)
        return super().get_resource_def(include_all)

    def build_resource_definition(self, res_name: str, res_defn: Any) -> Any:
        if res_name in self._leaving:
            return self._leaving[res_name]
        if indexed := self._members:
            resolved = indexed.resolve(res_name, stacks.has_real_values(self.stack))
            return _definition(
                res_name, resolved, indexed.variable, res_defn.keep_nulls
            )
        if (by_index := members.resolved_outside(res_defn)) is None:
            return super().build_resource_definition(res_name, res_defn)
        if res_name not in by_index:
            raise scope.IndexFailure(
                reason=f'For index {res_name}: a list or map has no entry'
            )
        return _definition(
            res_name,
            by_index[res_name],
            self.properties[self.INDEX_VAR],
            keep_nulls=False,
        )

    def handle_update(self, json_snippet: Any, tmpl_diff: Any, prop_diff: Any) -> Any:
        parsed = private.parsed_properties(json_snippet)
        if isinstance(parsed, dict) and isinstance(
            parsed.get(self.RESOURCE_DEF), members.Members
        ):
            # Heat has compared the first member only: have it ask res_def_changed.
            prop_diff = {**prop_diff, self.RESOURCE_DEF: None}
        return super().handle_update(json_snippet, tmpl_diff, prop_diff)

    def res_def_changed(self, prop_diff: Any) -> bool:
        if not (self._members and self.update_policy[self.ROLLING_UPDATE]):
            return super().res_def_changed(prop_diff)
        current = dict(grouputils.get_member_definitions(self, include_failed=True))
        staying = self._definitions(
            n for n in private.member_names(self) if n in current
        )
        return any(current[name] != definition for name, definition in staying.items())

    def _replace(self, min_in_service: int, batch_size: int, pause_sec: float) -> Any:
        if self._members:
            wanted = set(private.member_names(self))
            current = grouputils.get_member_definitions(self, include_failed=True)
            self._leaving = {name: each for name, each in current if name not in wanted}
            size = sum(name not in private.removed_names(self) for name, _ in current)
            batches = private.batches(self, size, batch_size, min_in_service)
            # Fail now, not after some batches. Keeping members in service may take
            # more of them, for a while, than the count.
            self._definitions(
                private.member_names(self, max((n for n, _ in batches), default=0))
            )
        return super()._replace(min_in_service, batch_size, pause_sec)

    def _definitions(self, indexes: Iterable[str]) -> dict[str, Any]:
        shared = self.get_resource_def()
        return {
            index: self.build_resource_definition(index, shared) for index in indexes
        }


def _definition(
    index: str, resolved: members.Resolved, variable: str, keep_nulls: bool
) -> Any:
    if properties := resolved.get('properties'):
        kept = {k: v for k, v in properties.items() if keep_nulls or v is not None}
        properties = scope.substitute(kept, variable, index)
    return rsrc_defn.ResourceDefinition(
        index, resolved['type'], properties, resolved.get('metadata')
    )


class ResourceChain(targets.ReadByIndex, resource_chain.ResourceChain):
    """Resources of several types, made with the same properties."""
