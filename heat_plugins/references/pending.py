"""What other stacks have yet to create. Heat orders work only within one stack."""

import contextlib
import functools
from collections.abc import Collection
from typing import Any

from heat.common import context as heat_context
from heat.common import exception
from heat.engine import stack as heat_stack
from heat.engine import template

from heat_plugins.engine import events, stacks
from heat_plugins.references import resolver

# A stack may be deleted, or hold a template that fails, while it is being read.
_READ_ERRORS = (exception.HeatException, ValueError, TypeError)


def describe_unfinished(
    heat_resource: Any, stock_class: type, property_name: str, values: Collection[str]
) -> str | None:
    """Name an unfinished resource of a class whose property has one of the values."""
    for row in resolver.other_stacks_in_progress(heat_resource):
        with events.ignore_expected(f'The stack {row.id} was not read', *_READ_ERRORS):
            classes = _classes_in(row.raw_template_id)
            if not any(stacks.is_a(found, stock_class) for found in classes):
                continue
            stack = heat_stack.Stack.load(heat_resource.context, stack_id=row.id)
            for candidate in stack.values():
                if stacks.is_a(candidate, stock_class) and _is_unfinished(candidate):
                    stacks.load_dependencies(candidate)
                    if candidate.properties[property_name] in values:
                        return resolver.describe(candidate)
    return None


def _is_unfinished(candidate: Any) -> bool:
    is_being_created = candidate.state == (candidate.CREATE, candidate.IN_PROGRESS)
    return candidate.action == candidate.INIT or is_being_created


@functools.lru_cache(maxsize=1024)
def _classes_in(template_id: int) -> frozenset[type]:
    """Cached, so that each port of a large stack need not load every other stack."""
    stored = template.Template.load(heat_context.get_admin_context(), template_id)
    found = set()
    for name, written in stored[stored.RESOURCES].items():
        with contextlib.suppress(exception.HeatException, KeyError):
            found.add(
                stored.env.registry.get_class_to_instantiate(written['Type'], name)
            )
    return frozenset(found)
