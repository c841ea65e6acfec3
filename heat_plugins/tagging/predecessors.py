"""The resource that a new one takes after: the one it replaces, or its group's."""

from collections.abc import Iterator, Sequence
from typing import Any

from heat_plugins.engine import nesting, stacks
from heat_plugins.tagging import record


def copied_keys(subject: Any) -> set[str] | None:
    """Return the tags that it has in its metadata, or None for all of them."""
    for row in _candidates(subject):
        if row.id != subject.id and row.physical_resource_id:
            data = {each.key: each.value for each in row.data}
            # With no record, stock Heat made it.
            copies = record.parse(data, record.METADATA)
            return None if copies is None else set(copies)
    return set()


def _candidates(subject: Any) -> Iterator[Any]:
    if nesting.root(subject.stack).state == ('CREATE', 'IN_PROGRESS'):
        return
    # The way down to the subject. In a group, any member's name will do.
    names: list[str | None] = [subject.name]
    if subject.replaces is not None:
        yield from _at(subject.context, subject.stack.id, names)
    for child, parent in nesting.outwards(subject.stack):
        if stacks.is_a(nesting.holder_class(parent, child), *nesting.GROUPS):
            names[0] = None
            yield from _at(subject.context, child.id, names)
        names.insert(0, child.parent_resource_name)


def _at(
    context: Any, stack_id: str | None, names: Sequence[str | None]
) -> Iterator[Any]:
    for row in nesting.rows(context, stack_id):
        if names[0] in (None, row.name):
            below = names[1:]
            yield from _at(context, row.physical_resource_id, below) if below else [row]
