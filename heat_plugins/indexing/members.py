"""A group's ``resource_def``, resolved for each member."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from heat.common import exception
from heat.engine import function
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import private, stacks
from heat_plugins.indexing import handed, limits, names, nodes
from heat_plugins.indexing.compiler import Compiler
from heat_plugins.indexing.scope import (
    IndexFailure,
    Resolved,
    Scope,
    resolve,
    unparse,
)

DEFAULT_VARIABLE = '%index%'

FUNCTION_ERRORS = (exception.HeatException, ValueError, TypeError, LookupError)


class Members(function.Function):
    """Stands for a ``resource_def`` whose functions depend on an index.

    To the rest of Heat it is the first member's definition, with every member's
    dependencies.
    """

    def __init__(self, compiler: Compiler, written: Any) -> None:
        super().__init__(
            compiler.definition, 'resource_def', _compile(compiler, written)
        )
        self.scope = compiler.scope
        self.variable = compiler.variables[0]
        self._written = written

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._written,)

    def validate(self) -> None:
        with self.scope.at(self.variable, '0', strict=False):
            super().validate()

    def result(self) -> Resolved:
        self.start_pass()
        try:
            with self.scope.sampling():
                return self.resolve('0', strict=False)
        except (IndexFailure, limits.TooMany):
            # The group may have no member 0. Its real members are checked one by one.
            return {'type': ''}

    def start_pass(self) -> None:
        """Forget results, which change as other resources are made."""
        self.scope.cache = {}

    def removed(self) -> names.Removed:
        return self.scope.removed()

    def resolve(self, index: str, strict: bool) -> Resolved:
        return _resolve(self.scope, self.args, self.variable, index, strict)

    def as_on_stock(self) -> Resolved | None:
        """Return the one definition that stock Heat gives all members, if it can."""
        self.scope.is_stock = True
        try:
            return _shared(self.scope, self.args, self.variable)
        finally:
            self.scope.is_stock = False

    def check(self, indexes: names.Indexes) -> None:
        """Fail if an entry is missing, keeping no member in memory."""
        self.start_pass()
        strict = stacks.has_real_values(self.scope.stack)
        with self.scope.sampling(limits.validation_allowance()):
            self.scope.each(indexes, lambda index: self.resolve(index, strict))


M = TypeVar('M', bound=Members)


def indexed(definition: Any, stack: Any) -> Any:
    """Return a group's definition with ``Members`` in it, if it needs that."""
    properties = taken(private.parsed_properties(definition))
    members = compiled(Members, properties, Scope(stack, (definition.name,)))
    if members is None:
        return definition
    return private.with_properties(
        definition, {**properties, ResourceGroup.RESOURCE_DEF: members}
    )


def compiled(kind: type[M], properties: Any, scope: Scope) -> M | None:
    """Compile the ``resource_def`` in a group's properties, if it needs an index."""
    if not isinstance(properties, Mapping):
        return None
    parsed = properties.get(ResourceGroup.RESOURCE_DEF)
    some_function = next(_functions(parsed), None)
    if isinstance(parsed, Members) or not some_function or not some_function.stack:
        return None
    definition, written = some_function.stack, unparse(parsed)
    all_variables = tuple(variables(properties, definition))
    if not Compiler(scope, definition, all_variables).depends_on_index(written):
        return None
    try:
        return kind(Compiler(scope, definition, all_variables[:1]), written)
    except FUNCTION_ERRORS as error:
        # Stock Heat may have accepted it, and a stored stack has to load.
        if scope.stack.id is not None:
            return None
        raise invalid(scope.stack, scope.path[0], error) from error


def invalid(stack: Any, name: str | None, error: Exception) -> Any:
    path = [stack.t.RESOURCES, name, ResourceGroup.RESOURCE_DEF]
    return exception.StackValidationFailed(path=path, message=str(error))


def variables(properties: Any, definition: Any) -> Iterator[str]:
    """Yield the variables of a group, given its properties, and of groups in it."""
    while isinstance(properties := taken(properties), Mapping):
        yield _variable(properties)
        member = taken(properties.get(ResourceGroup.RESOURCE_DEF))
        if not is_group(member, definition):
            return
        properties = member.get('properties')


class _Inner(nodes.Node):
    """The properties of a group within the group, which has a variable of its own."""

    variable = ''
    # How many groups with variables of their own are around it.
    depth = 0

    def result(self) -> Resolved:
        others, member = self.args
        properties = function.resolve(others)
        return {**properties, ResourceGroup.RESOURCE_DEF: self._def(properties, member)}

    def _def(self, properties: Resolved, member: Any) -> Resolved:
        scope, strict = self.scope, self.scope.strict
        if scope.is_stock:
            return _resolve(scope, member, self.variable, None, strict=False)
        indexes = names.in_use(properties, scope.removed())
        # A pass that leaves out an outer index makes no members.
        count_in = scope.count_in if len(scope.indexes) == self.depth else limits.check
        count_in(indexes.count + indexes.spare)

        def one(index: str) -> Resolved | None:
            # With spares, any member may be the one that goes.
            with contextlib.suppress(*[IndexFailure] * bool(indexes.spare)):
                return _resolve(scope, member, self.variable, index, strict)
            return None

        members = scope.each(indexes, one)
        shared = _shared(scope, member, self.variable)
        if shared and handed.is_needless(members, shared, self.variable):
            return shared
        return {
            'type': next((each['type'] for each in members.values()), 'OS::Heat::None'),
            'metadata': {handed.MARK: members},
        }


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
    if not is_group(parsed, compiler.definition):
        return compiler.compile(written)
    if variable in compiler.variables:
        # The outer group's index fills every use of a variable that the two share.
        return compiler.compile(written)
    within = Compiler(
        compiler.scope, compiler.definition, (*compiler.variables, variable)
    )
    args = [compiler.compile(others), _compile(within, member)]
    inner = _Inner(compiler.scope, compiler.definition, 'resource_def', args)
    inner.variable, inner.depth = variable, len(compiler.variables)
    return {**{k: compiler.compile(v) for k, v in written.items()}, 'properties': inner}


def _resolve(
    scope: Scope, member: Any, variable: str, index: str | None, strict: bool
) -> Resolved:
    try:
        with scope.at(variable, index, strict):
            return resolve(member)
    except limits.TooMany:
        raise
    except FUNCTION_ERRORS as error:
        cause = f'There is no entry {error}' if isinstance(error, KeyError) else error
        raise IndexFailure(reason=f'For index {index}: {cause}') from error


def _shared(scope: Scope, member: Any, variable: str) -> Resolved | None:
    with contextlib.suppress(IndexFailure):
        return _resolve(scope, member, variable, None, strict=False)
    return None


def _variable(properties: Mapping[str, Any]) -> str:
    with contextlib.suppress(exception.HeatException, ValueError, TypeError):
        return str(
            function.resolve(properties.get(ResourceGroup.INDEX_VAR))
            or DEFAULT_VARIABLE
        )
    return DEFAULT_VARIABLE


def is_group(member: Any, definition: Any) -> bool:
    with contextlib.suppress(exception.HeatException, KeyError, ValueError, TypeError):
        type_name = function.resolve(member['type'])
        registry = definition.env.registry
        return stacks.is_a(
            registry.get_class_to_instantiate(str(type_name)), ResourceGroup
        )
    return False


def taken(snippet: Any) -> Any:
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
