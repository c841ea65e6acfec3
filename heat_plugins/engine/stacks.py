"""Facts about stacks and their resources that Heat does not state outright."""

from typing import Any

from heat.engine import stack as heat_stack
from heat.engine import stk_defn
from heat.objects import resource as resource_objects
from oslo_utils import uuidutils

from heat_plugins.engine import private


def has_real_values(stack: Any) -> bool:
    """Until it is stored, a nested stack's parameters may be placeholders."""
    return stack.strict_validate and bool(stack.id or not stack.nested_depth)


def stored_id(stack: Any) -> str | None:
    """Return a stack's id. Heat validates an update on a copy whose ``id`` is None."""
    arn = stack.parameters[stack.parameters.PARAM_STACK_ID]
    stack_id = arn.rpartition('/')[2]
    return stack_id if uuidutils.is_uuid_like(stack_id) else None


class _LoadedStacks(dict[str, Any]):
    """Stacks by id, kept for the length of one request."""


def load(context: Any, stack_id: str) -> Any:
    loaded = context.cache(_LoadedStacks)
    if stack_id not in loaded:
        loaded[stack_id] = heat_stack.Stack.load(context, stack_id)
    return loaded[stack_id]


def before_update(stack: Any) -> Any:
    """Return the stored stack whose update is being validated, or None."""
    stack_id = stored_id(stack)
    return load(stack.context, stack_id) if stack_id else None


def stored_row(heat_resource: Any) -> Any:
    """Return the row of a resource whose update is being validated, or None."""
    stack_id = stored_id(heat_resource.stack)
    if stack_id is None:
        return None
    return resource_objects.Resource.get_by_name_and_stack(
        heat_resource.context, heat_resource.name, stack_id
    )


def stored_resource(stack: Any, name: str) -> Any:
    """Return a resource with its id and data, which a worker's stack leaves out."""
    found = stack[name]
    if stack.in_convergence_check and found.id is not None:
        row = resource_objects.Resource.get_obj(found.context, found.id)
        private.load_row(found, row)
    return found


def stored_properties(heat_resource: Any) -> Any:
    """Return the properties as last applied. Their functions may no longer resolve."""
    definition = heat_resource.frozen_definition()
    return definition.properties(heat_resource.properties_schema, heat_resource.context)


def load_dependencies(heat_resource: Any) -> None:
    """Let a resource's functions see the ids and attributes of those that it needs."""
    stack = heat_resource.stack
    for name in heat_resource.t.required_resource_names() & set(stack):
        stk_defn.update_resource_data(stack.defn, name, stack[name].node_data())


def row_data(row: Any) -> dict[str, str]:
    return {entry.key: entry.value for entry in row.data or ()}


def is_a(resource_or_class: Any, *stock_classes: type) -> bool:
    """Tell whether a resource, or a class of them, derives from a stock class.

    Heat's loader runs its modules without registering them, so a stock class may exist
    twice, and ``isinstance`` cannot be trusted.
    """
    wanted = {(stock.__module__, stock.__name__) for stock in stock_classes}
    resource_class = (
        resource_or_class
        if isinstance(resource_or_class, type)
        else type(resource_or_class)
    )
    return any(
        (base.__module__, base.__name__) in wanted for base in resource_class.__mro__
    )
