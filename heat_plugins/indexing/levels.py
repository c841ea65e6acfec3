"""Groups, scaling groups and chains that are written one inside another."""

import contextlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from heat.common import exception
from heat.engine import function
from heat.engine.resources.openstack.heat.autoscaling_group import (
    AutoScalingResourceGroup,
)
from heat.engine.resources.openstack.heat.resource_chain import ResourceChain
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup

from heat_plugins.engine import stacks
from heat_plugins.indexing.compiler import conditions_of
from nova_tags.model import heat_functions
from nova_tags.model.heat_functions import mentions

FUNCTION_ERRORS = (exception.HeatException, ValueError, TypeError, LookupError)
CLASSES = (ResourceGroup, AutoScalingResourceGroup, ResourceChain)

# The keys that lead from one parsed snippet to another inside it.
Path = tuple[Any, ...]

# From the properties of each type to those of its members.
IN_GROUP = (ResourceGroup.RESOURCE_DEF, 'properties')
IN_SCALING_GROUP = (AutoScalingResourceGroup.RESOURCE, 'properties')
IN_CHAIN = (ResourceChain.RESOURCE_PROPERTIES,)


class Level(NamedTuple):
    # From the outermost resource's properties to this level's.
    path: Path
    # A scaling group and a chain have none.
    variable: str | None


def find(
    resource_class: Any,
    properties: Any,
    definition: Any,
    outer_variables: Collection[str] = (),
) -> list[Level]:
    """Return a resource's own level and those inside it, the outermost first."""
    found: list[Level] = []
    classes, variables = [resource_class], [*outer_variables]
    path: Path = ()
    while isinstance(properties := chosen_branch(properties, variables), Mapping):
        step: Path
        if _includes(classes, ResourceGroup):
            variables.append(_variable(properties))
            found.append(Level(path, variables[-1]))
            step = IN_GROUP
        elif _includes(classes, AutoScalingResourceGroup):
            found.append(Level(path, None))
            step = IN_SCALING_GROUP
        elif _includes(classes, ResourceChain):
            found.append(Level(path, None))
            step = IN_CHAIN
        else:
            break
        if step == IN_CHAIN:
            types = _resolved(properties.get(ResourceChain.RESOURCES)) or []
        else:
            types = [part_at(properties, (step[0], 'type'), variables)]
        classes = [class_of(type_name, definition) for type_name in types]
        properties, path = part_at(properties, step, variables), path + step
    return found


def variables_of(levels: Iterable[Level]) -> list[str]:
    return [level.variable for level in levels if level.variable]


def class_of(type_name: Any, definition: Any, resource_name: str | None = None) -> Any:
    """Return None for a type that is unknown, which Heat itself reports."""
    with contextlib.suppress(*FUNCTION_ERRORS):
        registry = definition.env.registry
        name = str(function.resolve(type_name))
        return registry.get_class_to_instantiate(name, resource_name)
    return None


def chosen_branch(snippet: Any, variables: Collection[str] = ()) -> Any:
    """Look through an ``if`` to the branch that Heat took, unless an index decides."""
    while isinstance(snippet, function.Macro):
        if variables and mentions(condition_of(snippet), variables):
            break
        snippet = snippet.parsed
    return snippet


def condition_of(choice: Any) -> Any:
    conditions = conditions_of(choice.template)
    return heat_functions.inline_conditions(choice.args[0], conditions)


def part_at(snippet: Any, path: Path, variables: Collection[str] = ()) -> Any:
    """Return the part of a snippet at a path, or None."""
    for key in path:
        snippet = chosen_branch(snippet, variables)
        snippet = snippet.get(key) if isinstance(snippet, Mapping) else None
    return chosen_branch(snippet, variables)


def update_policy_at(snippet: Any, path: Path) -> Any:
    """Return the update policy of the group whose properties are at a path."""
    if path[-2:] != IN_SCALING_GROUP:
        return None
    return part_at(snippet, (*path[:-1], 'update_policy'))


def _includes(classes: Iterable[Any], stock_class: type) -> bool:
    return any(stacks.is_a(resource_class, stock_class) for resource_class in classes)


def _variable(properties: Mapping[str, Any]) -> str:
    return str(
        _resolved(properties.get(ResourceGroup.INDEX_VAR))
        or heat_functions.DEFAULT_INDEX_VARIABLE
    )


def _resolved(snippet: Any) -> Any:
    with contextlib.suppress(*FUNCTION_ERRORS):
        return function.resolve(snippet)
    return None
