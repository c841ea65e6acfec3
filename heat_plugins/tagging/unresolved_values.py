"""Which of a resource's tags are only placeholders while a template is validated.

A group or a nested template is handed values, with no sign of which are real. So this
reads the definitions as they were written, from the root stack down, and goes by names.
In doubt, a tag is unknown.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from heat_plugins.engine import nesting
from nova_tags.model import heat, heat_functions

_RESOURCE_FUNCTIONS = ('get_resource', 'resource_facade', *heat_functions.GET_ATTRIBUTE)
_PSEUDO_PARAMETERS = (
    'OS::stack_id',
    'OS::stack_name',
    'AWS::StackId',
    'AWS::StackName',
)
_TAGS = (heat.AWS_TAGS, heat.NATIVE_TAGS)
_AROUND_TAGS = ('properties', 'Properties', 'resource_properties')


def tag_keys(heat_resource: Any) -> set[str] | None:
    """Return the keys whose values are unknown, or None if even the keys are."""
    unresolved_names, keys = set(_PSEUDO_PARAMETERS), set()
    for stack, name in nesting.named_path(heat_resource):
        if not (stack.strict_validate or stack.nested_depth):
            # A template is being validated without its parameters.
            unresolved_names |= set(stack.parameters)
        sources = {*unresolved_names, *stack}
        for key, value in heat_functions.entries(stack.t.t[stack.t.RESOURCES][name]):
            if not _is_unresolved(value, sources):
                continue
            unresolved_names.add(key)
            is_call = heat_functions.as_call(value, stack.t.functions) is not None
            if key in (*_TAGS, *_AROUND_TAGS) and is_call:
                return None
            for tag_key, tag_value in _pairs(value) if key in _TAGS else ():
                if _is_unresolved(tag_value, sources):
                    if not isinstance(tag_key, str):
                        return None
                    keys.add(tag_key)
    return keys


def _is_unresolved(snippet: Any, sources: Collection[str]) -> bool:
    for name, args in heat_functions.entries(snippet):
        if name in _RESOURCE_FUNCTIONS:
            return True
        if name in heat_functions.GET_PARAMETER:
            source = heat_functions.first_argument(args)
            if not isinstance(source, str) or source in sources:
                return True
    return False


def _pairs(tags: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each tag's key, if it is written out, with all that the tag is made of."""
    if isinstance(tags, Mapping):
        yield from tags.items()
    else:
        for entry in tags:
            yield entry.get(heat.KEY) if isinstance(entry, Mapping) else None, entry
