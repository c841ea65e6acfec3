"""Facts about stacks and their resources that Heat does not state outright."""

from typing import Any

from heat.objects import resource as resource_objects

from heat_plugins.engine import private


def has_real_values(stack: Any) -> bool:
    """Until it is stored, a nested stack's parameters may be placeholders."""
    return stack.strict_validate and bool(stack.id or not stack.nested_depth)


def stored_resource(stack: Any, name: str) -> Any:
    """Return a resource with its id and data, which a worker's stack leaves out."""
    found = stack[name]
    if stack.in_convergence_check and found.id is not None:
        row = resource_objects.Resource.get_obj(found.context, found.id)
        private.load_row(found, row)
    return found


def is_a(thing: Any, *stock_classes: type) -> bool:
    """Tell whether a resource, or a class of them, derives from a stock class.

    Heat's loader runs its modules without registering them, so a stock class may exist
    twice, and ``isinstance`` cannot be trusted.
    """
    wanted = {(each.__module__, each.__name__) for each in stock_classes}
    kind = thing if isinstance(thing, type) else type(thing)
    return any((base.__module__, base.__name__) in wanted for base in kind.__mro__)
