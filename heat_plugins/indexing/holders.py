"""The index variable in the member of a scaling group or of a chain."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from heat.engine import function
from heat.engine.properties import Properties
from heat.engine.resources.openstack.heat.autoscaling_group import (
    AutoScalingResourceGroup,
)
from heat.engine.resources.openstack.heat.resource_chain import ResourceChain
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import private, stacks
from heat_plugins.indexing import handed, limits, members, names
from heat_plugins.indexing.compiler import Compiler
from heat_plugins.indexing.scope import IndexFailure, Resolved, Scope, unparse

_IN_SCALING_GROUP = (AutoScalingResourceGroup.RESOURCE, 'properties')
_IN_CHAIN = (ResourceChain.RESOURCE_PROPERTIES,)
_DEFINITIONS = [
    (*each, ResourceGroup.RESOURCE_DEF) for each in (_IN_SCALING_GROUP, _IN_CHAIN)
]


class Held(members.Members):
    """The ``resource_def`` of a group that is written inside such a holder.

    To the rest of Heat it is what it is on stock Heat, so the holder stores the same.
    """

    def result(self) -> Resolved:
        self.start_pass()
        return self.as_on_stock() or super().result()

    def indexes(self, group: Resolved) -> names.Indexes:
        """Return the indexes for the group's resolved definition."""
        found = names.in_use(group['properties'], self.removed())
        rolling = Properties(
            ResourceGroup.update_policy_schema, group.get('update_policy') or {}
        )[ResourceGroup.ROLLING_UPDATE]
        if not (rolling and rolling[ResourceGroup.MIN_IN_SERVICE]):
            return found
        # Keeping members in service takes up to a batch more of them, for a while.
        extra = min(rolling[ResourceGroup.MAX_BATCH_SIZE], found.count)
        return dataclasses.replace(found, spare=found.spare + extra)

    def by_index(self, group: Resolved, strict: bool) -> handed.ByIndex | None:
        """Return what to hand down, unless stock Heat makes the same members."""
        self.start_pass()
        indexes = self.indexes(group)
        limits.check(indexes.count + indexes.spare)
        found = self.scope.each(indexes, lambda index: self._entry(index, strict))
        needless = handed.is_needless(found, self.as_on_stock(), self.variable)
        return None if needless else found

    def _entry(self, index: str, strict: bool) -> Resolved | None:
        """Whether a missing entry is an error is for the group to say, in its time."""
        try:
            return self.resolve(index, strict)
        except IndexFailure as failure:
            with contextlib.suppress(IndexFailure):
                return self.resolve(index, False) | {handed.FAILURE: str(failure)}
        return None


def group_path(kind: Any, properties: Any, definition: Any) -> tuple[str, ...] | None:
    """Return where in a resource's properties those of a ResourceGroup are."""
    if stacks.is_a(kind, ResourceGroup):
        return ()
    if stacks.is_a(kind, AutoScalingResourceGroup):
        member = at(properties, _IN_SCALING_GROUP[:1])
        return _IN_SCALING_GROUP if members.is_group(member, definition) else None
    if stacks.is_a(kind, ResourceChain):
        with contextlib.suppress(*members.FUNCTION_ERRORS):
            types = function.resolve(at(properties, (ResourceChain.RESOURCES,)))
            if any(members.is_group({'type': each}, definition) for each in types):
                return _IN_CHAIN
    return None


def at(snippet: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        snippet = members.taken(snippet)
        snippet = snippet.get(key) if isinstance(snippet, Mapping) else None
    return members.taken(snippet)


def indexed(kind: type, definition: Any, stack: Any) -> Any:
    """Return a holder's definition with ``Held`` in it, if it needs that."""
    properties = private.parsed_properties(definition)
    if (path := group_path(kind, properties, stack.defn)) is None:
        return definition
    scope = Scope(stack, (definition.name, names.ANY_MEMBER))
    if (held := members.compiled(Held, at(properties, path), scope)) is None:
        return definition
    path += (ResourceGroup.RESOURCE_DEF,)
    return private.with_properties(definition, _with(properties, path, held))


def held_in(properties: Any) -> Held | None:
    for path in _DEFINITIONS:
        if isinstance(found := at(properties, path), Held):
            return found
    return None


def missed_lookup(properties: Any, stack: Any) -> str | None:
    """Say what a holder's functions fail to find because no index is there."""
    for path in _DEFINITIONS:
        if isinstance(at(properties, path), Held):
            properties = _with(properties, path, None)
    written = unparse(properties)
    variables = (members.DEFAULT_VARIABLE, *_variables(written))
    compiler = Compiler(Scope(stack, ()), stack.defn, variables)
    if compiler.depends_on_index(written):
        try:
            with compiler.scope.at('', None, strict=True):
                function.resolve(compiler.compile(written))
        except IndexFailure as error:
            return str(error)
        except members.FUNCTION_ERRORS:
            # If it is an error to stock Heat too, that reports it.
            return None
    return None


def _variables(written: Any) -> Iterator[str]:
    if isinstance(written, Mapping):
        if isinstance(own := written.get(ResourceGroup.INDEX_VAR), str):
            yield own
        for each in written.values():
            yield from _variables(each)


def _with(snippet: Any, path: tuple[str, ...], value: Any) -> Any:
    if not path:
        return value
    snippet = members.taken(snippet)
    return {**snippet, path[0]: _with(snippet[path[0]], path[1:], value)}
