"""A group's ``resource_def``, resolved for each member."""

import contextlib
from collections.abc import Mapping
from typing import Any, TypeVar

from heat.common import exception
from heat.engine import function
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import events, private, stacks
from heat_plugins.indexing import levels, limits, member_definitions, names, nodes
from heat_plugins.indexing.compiler import Compiler
from heat_plugins.indexing.levels import FUNCTION_ERRORS
from heat_plugins.indexing.scope import (
    IndexFailure,
    Resolved,
    Scope,
    resolve,
    unparse,
)
from nova_tags.model import heat_functions


class Members(function.Function):
    """Stands for a ``resource_def`` whose functions depend on an index.

    To the rest of Heat it is the first member's definition, with every member's
    dependencies.
    """

    def __init__(self, compiler: Compiler, parsed: Any) -> None:
        compiled_member = _compile(compiler, parsed, compiler.variables)
        super().__init__(compiler.definition, 'resource_def', compiled_member)
        self.scope = compiler.scope
        self.variable = compiler.variables[0]
        self._written = unparse(parsed)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._written,)

    def validate(self) -> None:
        with self.scope.with_index(self.variable, '0', strict=False):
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

    def stock_definition(self) -> Resolved | None:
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
            self.scope.resolve_members(
                indexes, lambda index: self.resolve(index, strict)
            )


M = TypeVar('M', bound=Members)


def indexed(definition: Any, stack: Any) -> Any:
    """Return a group's definition with ``Members`` in it, if it needs that."""
    properties = levels.chosen_branch(private.parsed_properties(definition))
    members = compiled(Members, properties, Scope(stack, (definition.name,)))
    if members is None:
        return definition
    return private.with_properties(
        definition, {**properties, ResourceGroup.RESOURCE_DEF: members}
    )


def compiled(members_class: type[M], properties: Any, scope: Scope) -> M | None:
    """Compile the ``resource_def`` in a group's properties, if it needs an index."""
    if not isinstance(properties, Mapping):
        return None
    parsed = properties.get(ResourceGroup.RESOURCE_DEF)
    first_function = _first_function(parsed)
    if isinstance(parsed, Members) or not first_function or not first_function.stack:
        return None
    definition, written = first_function.stack, unparse(parsed)
    all_variables = tuple(
        levels.variables_of(levels.find(ResourceGroup, properties, definition))
    )
    if not Compiler(scope, definition, all_variables).depends_on_index(written):
        return None
    try:
        return members_class(Compiler(scope, definition, all_variables[:1]), parsed)
    except FUNCTION_ERRORS as error:
        # Stock Heat may have accepted it, and a stored stack has to load.
        if scope.stack.id is not None:
            events.log_error('A group is loaded without its index variable', error)
            return None
        raise invalid(scope.stack, scope.path[0], error) from error


def invalid(stack: Any, name: str | None, error: Exception) -> Any:
    path = [stack.t.RESOURCES, name, ResourceGroup.RESOURCE_DEF]
    return exception.StackValidationFailed(path=path, message=str(error))


class _InnerGroup(nodes.Node):
    """The properties of a group within the group, which has a variable of its own."""

    variable = ''
    # For each level around it, its variable; None where the member is not known.
    outer_levels: tuple[str | None, ...] = ()

    def result(self) -> Resolved:
        others, member, update_policy = self.args
        properties = function.resolve(others)
        definition = self._resource_def(
            properties, member, function.resolve(update_policy)
        )
        return {**properties, ResourceGroup.RESOURCE_DEF: definition}

    def _resource_def(
        self, properties: Resolved, member: Any, update_policy: Any
    ) -> Resolved:
        scope, strict = self.scope, self.scope.strict
        if scope.is_stock:
            return _resolve(scope, member, self.variable, None, strict=False)
        removed = scope.removed(self.outer_levels)
        indexes = names.in_use(properties, removed, update_policy)
        # A pass that leaves out an outer index makes no members.
        has_all_indexes = set(filter(None, self.outer_levels)) <= scope.indexes.keys()
        add_to_total = scope.add_to_total if has_all_indexes else limits.check
        add_to_total(indexes.count + indexes.spare)

        def resolve_member(index: str) -> Resolved | None:
            try:
                return _resolve(scope, member, self.variable, index, strict)
            except IndexFailure:
                # With spares, any member may be the one that goes.
                if indexes.spare:
                    return None
                raise

        members = scope.resolve_members(indexes, resolve_member)
        shared = _shared(scope, member, self.variable)
        if shared and member_definitions.match_stock(members, shared, self.variable):
            return shared
        return {
            'type': next(
                (resolved['type'] for resolved in members.values()), 'OS::Heat::None'
            ),
            'metadata': {member_definitions.METADATA_KEY: members},
        }


def _compile(
    compiler: Compiler, member: Any, outer_levels: tuple[str | None, ...]
) -> Any:
    """Compile a parsed ``resource_def``, and those of the groups inside it."""
    definition, variables = compiler.definition, compiler.variables
    resource_class = levels.class_of(
        levels.part_at(member, ('type',), variables), definition
    )
    properties = levels.part_at(member, ('properties',), variables)
    for level in levels.find(resource_class, properties, definition, variables):
        # The outer group's index fills every use of a variable that two groups share.
        if level.variable is None or level.variable in variables:
            outer_levels += (None,)
            continue
        others = dict(levels.part_at(properties, level.path))
        inner_member = others.pop(ResourceGroup.RESOURCE_DEF, None)
        if inner_member is None:
            break
        within = Compiler(compiler.scope, definition, (*variables, level.variable))
        args = [
            compiler.compile(unparse(others)),
            _compile(within, inner_member, (*outer_levels, level.variable)),
            compiler.compile(unparse(levels.update_policy_at(properties, level.path))),
        ]
        inner = _InnerGroup(compiler.scope, definition, 'resource_def', args)
        inner.variable, inner.outer_levels = level.variable, outer_levels
        return _compile_around(compiler, member, ('properties', *level.path), inner)
    return compiler.compile(unparse(member))


def _compile_around(
    compiler: Compiler, snippet: Any, path: levels.Path, node: nodes.Node
) -> Any:
    """Compile a parsed snippet, with a node in place of its part at a path."""
    if not path:
        return node
    compiled_parts = {}
    for key, part in levels.chosen_branch(snippet).items():
        if key == path[0]:
            compiled_parts[key] = _compile_around(compiler, part, path[1:], node)
        else:
            compiled_parts[key] = compiler.compile(unparse(part))
    return compiled_parts


def _resolve(
    scope: Scope, member: Any, variable: str, index: str | None, strict: bool
) -> Resolved:
    try:
        with scope.with_index(variable, index, strict):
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


def _first_function(parsed: Any) -> function.Function | None:
    for part in heat_functions.walk(parsed):
        if isinstance(part, function.Function):
            return part
    return None
