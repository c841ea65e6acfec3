"""A group's ``resource_def``, resolved for each member."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

from heat.common import exception
from heat.engine import function
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import private, stacks
from heat_plugins.indexing import names, nodes
from heat_plugins.indexing.compiler import Compiler
from heat_plugins.indexing.scope import (
    IndexFailure,
    Scope,
    resolve,
    substitute,
    unparse,
)

DEFAULT_VARIABLE = '%index%'
# In the metadata of an inner group's resource_def: its members' definitions, by index.
# They are resolved by the outer group, as the inner one's stack has no parameters.
_RESOLVED = 'nova_tags:members'

_FUNCTION_ERRORS = (exception.HeatException, ValueError, TypeError, LookupError)

# A resource_def with its functions resolved: type, properties and metadata.
Resolved = dict[str, Any]


class Members(function.Function):
    """Stands for a ``resource_def`` whose functions depend on an index.

    To the rest of Heat it is the first member's definition, with every member's
    dependencies.
    """

    def __init__(self, compiler: Compiler, written: Any) -> None:
        super().__init__(
            compiler.definition, 'resource_def', _compile(compiler, written)
        )
        self._scope = compiler.scope
        self.variable = compiler.variables[0]
        self._written = written

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._written,)

    def validate(self) -> None:
        with self._scope.at(self.variable, '0', strict=False):
            super().validate()

    def result(self) -> Resolved:
        self.start_pass()
        try:
            return self.resolve('0', strict=False)
        except IndexFailure:
            # The group may have no member 0. Its real members are checked one by one.
            return {'type': ''}

    def start_pass(self) -> None:
        """Forget results, which change as other resources are made."""
        self._scope.cache = {}

    def stored(self) -> names.Stored:
        return self._scope.stored()

    def resolve(self, index: str, strict: bool) -> Resolved:
        return _resolve(self._scope, self.args, self.variable, index, strict)


def indexed(definition: Any, stack: Any) -> Any:
    """Return a group's definition with ``Members`` in it, if it needs that."""
    properties = _taken(private.parsed_properties(definition))
    if not isinstance(properties, Mapping):
        return definition
    parsed = properties.get(ResourceGroup.RESOURCE_DEF)
    some_function = next(_functions(parsed), None)
    if isinstance(parsed, Members) or not some_function or not some_function.stack:
        return definition
    compiler = Compiler(
        Scope(stack, definition.name), some_function.stack, (_variable(properties),)
    )
    written = unparse(parsed)
    all_variables = tuple(variables(properties, some_function.stack))
    if not Compiler(
        compiler.scope, compiler.definition, all_variables
    ).depends_on_index(written):
        return definition
    try:
        members = Members(compiler, written)
    except _FUNCTION_ERRORS as error:
        # Stock Heat may have accepted it, and a stored stack has to load.
        if stack.id is not None:
            return definition
        path = [stack.t.RESOURCES, definition.name, ResourceGroup.RESOURCE_DEF]
        raise exception.StackValidationFailed(path=path, message=str(error)) from error
    return private.with_properties(
        definition, {**properties, ResourceGroup.RESOURCE_DEF: members}
    )


def variables(properties: Any, definition: Any) -> Iterator[str]:
    """Yield the variables of a group, given its properties, and of groups in it."""
    while isinstance(properties := _taken(properties), Mapping):
        yield _variable(properties)
        member = _taken(properties.get(ResourceGroup.RESOURCE_DEF))
        if not _is_group(member, definition):
            return
        properties = member.get('properties')


def resolved_outside(resource_def: Resolved) -> Mapping[str, Resolved] | None:
    """Return the members' definitions, if an outer group has resolved them."""
    return (resource_def.get('metadata') or {}).get(_RESOLVED)


class _Inner(nodes.Node):
    """The properties of a group within the group, which has a variable of its own."""

    variable = ''

    def result(self) -> Resolved:
        others, member = self.args
        properties = function.resolve(others)
        strict = self.scope.strict
        needed, spare = names.in_use(properties, self.scope.stored())
        members = {}
        for index in needed + spare:
            # With spares, any member may be the one that goes.
            with contextlib.suppress(*[IndexFailure] * bool(spare)):
                members[index] = _resolve(
                    self.scope, member, self.variable, index, strict
                )
        properties[ResourceGroup.RESOURCE_DEF] = self._as_on_stock(member, members) or {
            'type': next((each['type'] for each in members.values()), 'OS::Heat::None'),
            'metadata': {_RESOLVED: members},
        }
        return properties

    def _as_on_stock(
        self, member: Any, members: Mapping[str, Resolved]
    ) -> Resolved | None:
        """Return what stock Heat would hand down, if that makes the same members."""
        try:
            shared = _resolve(self.scope, member, self.variable, None, strict=False)
        except IndexFailure:
            return None

        def finished(resolved: Resolved, index: str) -> Resolved:
            filled = substitute(resolved.get('properties'), self.variable, index)
            return {**resolved, 'properties': filled}

        same = all(
            finished(shared, i) == finished(own, i) for i, own in members.items()
        )
        return shared if same else None


def _compile(compiler: Compiler, written: Any) -> Any:
    """Compile a ``resource_def``, and those of the groups that it nests."""
    properties = written.get('properties') if isinstance(written, Mapping) else None
    if not (
        isinstance(properties, Mapping) and ResourceGroup.RESOURCE_DEF in properties
    ):
        return compiler.compile(written)
    others = dict(properties)
    member = others.pop(ResourceGroup.RESOURCE_DEF)
    parsed = compiler.definition.t.parse(compiler.definition, written)
    variable = _variable(parsed['properties'])
    if not _is_group(parsed, compiler.definition):
        return compiler.compile(written)
    if variable in compiler.variables:
        # The outer group's index fills every use of a variable that the two share.
        return compiler.compile(written)
    within = Compiler(
        compiler.scope, compiler.definition, (*compiler.variables, variable)
    )
    args = [compiler.compile(others), _compile(within, member)]
    inner = _Inner(compiler.scope, compiler.definition, 'resource_def', args)
    inner.variable = variable
    return {**{k: compiler.compile(v) for k, v in written.items()}, 'properties': inner}


def _resolve(
    scope: Scope, compiled: Any, variable: str, index: str | None, strict: bool
) -> Resolved:
    try:
        with scope.at(variable, index, strict):
            return resolve(compiled)
    except _FUNCTION_ERRORS as error:
        cause = f'There is no entry {error}' if isinstance(error, KeyError) else error
        raise IndexFailure(reason=f'For index {index}: {cause}') from error


def _variable(properties: Mapping[str, Any]) -> str:
    with contextlib.suppress(exception.HeatException, ValueError, TypeError):
        return str(
            function.resolve(properties.get(ResourceGroup.INDEX_VAR))
            or DEFAULT_VARIABLE
        )
    return DEFAULT_VARIABLE


def _is_group(member: Any, definition: Any) -> bool:
    with contextlib.suppress(exception.HeatException, KeyError, ValueError, TypeError):
        type_name = function.resolve(member['type'])
        registry = definition.env.registry
        return stacks.is_a(
            registry.get_class_to_instantiate(str(type_name)), ResourceGroup
        )
    return False


def _taken(snippet: Any) -> Any:
    """Look through an ``if`` to the branch that Heat took."""
    while isinstance(snippet, function.Macro):
        snippet = snippet.parsed
    return snippet


def _functions(snippet: Any) -> Iterator[function.Function]:
    if isinstance(snippet, function.Function):
        yield snippet
    elif isinstance(snippet, Mapping | list):
        for each in snippet.values() if isinstance(snippet, Mapping) else snippet:
            yield from _functions(each)
