"""What other stacks are still making. Heat orders work only within one stack."""

import contextlib
import functools
from collections.abc import Collection
from typing import Any

from heat.common import context as heat_context
from heat.common import exception
from heat.engine import stack as heat_stack
from heat.engine import stk_defn, template

from heat_plugins.engine import stacks
from heat_plugins.references import resolver


def described(
    subject: Any, kind: type, property_name: str, values: Collection[str]
) -> str | None:
    """Name an unfinished resource of a kind whose property has one of the values."""
    for row in resolver.busy_stacks(subject):
        # A stack may be deleted, or hold a template that fails, while we look.
        with contextlib.suppress(exception.HeatException, ValueError, TypeError):
            if not any(
                stacks.is_a(each, kind) for each in _classes_in(row.raw_template_id)
            ):
                continue
            stack = heat_stack.Stack.load(subject.context, stack_id=row.id)
            for each in stack.values():
                if stacks.is_a(each, kind) and _is_unfinished(each):
                    for name in each.t.required_resource_names() & set(stack):
                        stk_defn.update_resource_data(
                            stack.defn, name, stack[name].node_data()
                        )
                    if each.properties[property_name] in values:
                        return (
                            f'the {each.type()} "{each.name}" of stack "{stack.name}"'
                        )
    return None


def _is_unfinished(each: Any) -> bool:
    return each.action == each.INIT or each.state == (each.CREATE, each.IN_PROGRESS)


@functools.lru_cache(maxsize=1024)
def _classes_in(template_id: int) -> frozenset[type]:
    """Spare every port of a large stack the loading of every other large stack."""
    stored = template.Template.load(heat_context.get_admin_context(), template_id)
    found = set()
    for name, written in stored[stored.RESOURCES].items():
        with contextlib.suppress(exception.HeatException, KeyError):
            found.add(
                stored.env.registry.get_class_to_instantiate(written['Type'], name)
            )
    return frozenset(found)
