"""Finds functions that read an index variable where it has no value.

Stock Heat gives the empty string for such a lookup, and takes a condition to be false.
"""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from heat.common import exception, template_format
from heat.engine import function
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import events, nesting, private, stacks
from heat_plugins.indexing import levels
from heat_plugins.indexing.scope import unparse
from nova_tags.model import heat_functions
from nova_tags.model.heat_functions import mentions

_LOOKUPS = (
    *heat_functions.GET_PARAMETER,
    *heat_functions.GET_ATTRIBUTE,
    'Fn::FindInMap',
)
_MAX_QUOTE_LENGTH = 120


class Problem(NamedTuple):
    resource_name: str
    # The function as it is written.
    call: Any
    message: str


def validate(stack: Any) -> None:
    """Refuse such a function, unless the stack already has it."""
    root = nesting.path(stack)[0]
    if root.adopt_stack_data:
        return
    for problem in find(stack):
        if nesting.can_refuse(stack) and not _is_stored(stack, root, problem.call):
            path = [stack.t.RESOURCES, problem.resource_name]
            raise exception.StackValidationFailed(path=path, message=problem.message)


def warn(stack: Any, action: str, definition_from: Any) -> None:
    """Add an event to the stack for each such function in another stack's template."""
    for name, _, message in find(definition_from):
        definition = definition_from.defn.resource_definition(name)
        events.warn_stack(stack, action, message, definition)


def find(stack: Any) -> Iterator[Problem]:
    text = str(stack.t.t)
    if (
        heat_functions.DEFAULT_INDEX_VARIABLE not in text
        and ResourceGroup.INDEX_VAR not in text
    ):
        return
    for name in sorted(stack.defn.enabled_rsrc_names()):
        yield from _in_resource(stack.defn, name)


def _in_resource(stack_definition: Any, name: str) -> Iterator[Problem]:
    definition = stack_definition.resource_definition(name)
    properties = private.parsed_properties(definition)
    resource_class = levels.class_of(definition.resource_type, stack_definition, name)
    found = levels.find(resource_class, properties, stack_definition)
    variables = {
        heat_functions.DEFAULT_INDEX_VARIABLE,
        *levels.variables_of(found),
        *_declared_variables(unparse(properties)),
    }
    calls = [
        *_calls(properties, (), variables),
        *_calls(private.parsed_metadata(definition), ('metadata',), variables),
    ]
    for call, path in calls:
        for variable in sorted(variables):
            cause = _why_missing(variable, path, found)
            if cause and _reads(call, variable):
                written = unparse(call)
                message = f'{_quoted(written)} uses {variable}, but {cause}'
                yield Problem(name, written, message)


def _why_missing(
    variable: str, path: levels.Path, found: list[levels.Level]
) -> str | None:
    """Say why the variable has no single meaning at a path, if it has none."""
    around = [level.variable for level in found if _encloses(level, path)]
    if variable not in around:
        return (
            'it is not in the resource_def of an OS::Heat::ResourceGroup with that '
            'index variable, so its result is empty or wrong. Scaling groups and '
            'chains have no index, and a nested template must get it as a parameter'
        )
    positions = [depth for depth, name in enumerate(around) if name == variable]
    between = around[positions[0] : positions[-1]]
    if None in between:
        return (
            'two groups around it have that index variable, so it gets the outer '
            "group's index. Give one of the groups its own index_var"
        )
    return None


def _encloses(level: levels.Level, path: levels.Path) -> bool:
    """A group's variable has a value only within its ``resource_def``."""
    prefix = (*level.path, ResourceGroup.RESOURCE_DEF) if level.variable else level.path
    return path[: len(prefix)] == prefix


def _reads(call: Any, variable: str) -> bool:
    if isinstance(call, function.Macro):
        return mentions(levels.condition_of(call), [variable])
    if call.fn_name == 'Fn::Select':
        keys = call.args[0]
    elif call.fn_name in _LOOKUPS:
        keys = call.args
    else:
        return False
    if not mentions(unparse(keys), [variable]):
        return False
    # A map may really have the variable as a key.
    with contextlib.suppress(*levels.FUNCTION_ERRORS):
        return function.resolve(call) in ('', None)
    return True


def _calls(
    snippet: Any, path: levels.Path, variables: set[str]
) -> Iterator[tuple[Any, levels.Path]]:
    """Yield each function with its path, but not from a branch that nobody takes."""
    snippet = levels.chosen_branch(snippet, variables)
    if isinstance(snippet, function.Function):
        yield snippet, path
        yield from _calls(_arguments(snippet), (*path, snippet.fn_name), variables)
    elif isinstance(snippet, Mapping | list):
        parts = snippet.items() if isinstance(snippet, Mapping) else enumerate(snippet)
        for key, part in parts:
            yield from _calls(part, (*path, key), variables)


def _arguments(call: Any) -> Any:
    if not isinstance(call, function.Macro):
        return call.args
    # Heat has parsed only one of the branches.
    with contextlib.suppress(*levels.FUNCTION_ERRORS):
        return call.template.parse(call.stack, call.args[1:])
    return call.parsed


def _declared_variables(written: Any) -> Iterator[str]:
    for part in heat_functions.walk(written):
        variable = isinstance(part, Mapping) and part.get(ResourceGroup.INDEX_VAR)
        if (
            variable
            and isinstance(variable, str)
            and ResourceGroup.RESOURCE_DEF in part
        ):
            yield variable


def _is_stored(stack: Any, root: Any, call: Any) -> bool:
    stored = stacks.before_update(root)
    if stored is None:
        return False
    if stack is root:
        return any(problem.call == call for problem in find(stored))
    for name in stored.t.files:
        # A file need not be a template.
        with contextlib.suppress(exception.HeatException, ValueError, TypeError):
            if call in heat_functions.walk(template_format.parse(stored.t.files[name])):
                return True
    return False


def _quoted(call: Any) -> str:
    text = json.dumps(call, default=str)
    return text if len(text) <= _MAX_QUOTE_LENGTH else f'{text[:_MAX_QUOTE_LENGTH]}...'
