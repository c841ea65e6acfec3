"""The resources that came before a new one: those it replaces, and its group's."""

from collections.abc import Iterator, Sequence
from typing import Any

from heat_plugins.engine import nesting, stacks

# In a path of resource names, this stands for any member of a group.
_ANY_MEMBER = None


def find(heat_resource: Any) -> Iterator[Any]:
    """Yield their stored rows, the nearest first."""
    for stack, names in _search_paths(heat_resource):
        if stack.state != (stack.CREATE, stack.IN_PROGRESS):
            for row in _rows_at(heat_resource.context, stack.id, names):
                if row.id != heat_resource.id and row.physical_resource_id:
                    yield row


def _search_paths(heat_resource: Any) -> Iterator[tuple[Any, list[str | None]]]:
    """Yield each stack around the resource, with the path from it to such resources."""
    stack = heat_resource.stack
    top = nesting.top(stack)
    if top.state == (top.CREATE, top.IN_PROGRESS):
        return
    names: list[str | None] = [heat_resource.name]
    for link in nesting.links(stack):
        if stacks.is_a(link.resource_class(), *nesting.GROUPS):
            names = [_ANY_MEMBER, *names[1:]]
        yield link.child, names
        names = [link.name, *names]
    yield top, names


def _rows_at(
    context: Any, stack_id: str | None, names: Sequence[str | None]
) -> Iterator[Any]:
    name, *below = names
    for row in nesting.rows(context, stack_id):
        if name not in (_ANY_MEMBER, row.name):
            continue
        if below:
            yield from _rows_at(context, row.physical_resource_id, below)
        else:
            yield row
