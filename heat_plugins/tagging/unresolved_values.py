"""Which of a resource's tags are only placeholders while a template is validated.

A group or a nested template is handed values, with no sign of which are real. So this
reads the definitions as they were written, from the root stack down, and goes by names.
In doubt, a tag is unknown.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from heat_plugins.engine import nesting
from heat_plugins.tagging import schemas

_OF_RESOURCES = ('get_resource', 'get_attr', 'Fn::GetAtt', 'resource_facade')
_OF_PARAMETERS = ('get_param', 'Ref')
_PSEUDO = ('OS::stack_id', 'OS::stack_name', 'AWS::StackId', 'AWS::StackName')
_TAGS = ('Tags', 'ec2_tags')
_AROUND_TAGS = ('properties', 'Properties', 'resource_properties')


def tag_keys(subject: Any) -> set[str] | None:
    """Return the keys whose values are unknown, or None if even the keys are."""
    late, keys = set(_PSEUDO), set()
    for stack, name in nesting.named_path(subject):
        if not (stack.strict_validate or stack.nested_depth):
            # A template is being validated without its parameters.
            late |= set(stack.parameters)
        sources = {*late, *stack}
        for key, value in _entries(stack.t.t[stack.t.RESOURCES][name]):
            if not _is_unresolved(value, sources):
                continue
            late.add(key)
            if key in (*_TAGS, *_AROUND_TAGS) and _is_call(value, stack):
                return None
            for tag_key, tag_value in _pairs(value) if key in _TAGS else ():
                if _is_unresolved(tag_value, sources):
                    if not isinstance(tag_key, str):
                        return None
                    keys.add(tag_key)
    return keys


def _entries(snippet: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each key of each map in a snippet, with its value."""
    if isinstance(snippet, Mapping):
        yield from snippet.items()
        snippet = list(snippet.values())
    for each in snippet if isinstance(snippet, list) else ():
        yield from _entries(each)


def _is_unresolved(snippet: Any, sources: Collection[str]) -> bool:
    for name, args in _entries(snippet):
        source = args[0] if args and isinstance(args, list) else args
        if name in _OF_RESOURCES or (
            name in _OF_PARAMETERS
            and (not isinstance(source, str) or source in sources)
        ):
            return True
    return False


def _is_call(snippet: Any, stack: Any) -> bool:
    is_single = isinstance(snippet, Mapping) and len(snippet) == 1
    return is_single and next(iter(snippet)) in stack.t.functions


def _pairs(tags: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each tag's key, if it is written out, with all that the tag is made of."""
    if isinstance(tags, Mapping):
        yield from tags.items()
    else:
        for each in tags:
            yield each.get(schemas.KEY) if isinstance(each, Mapping) else None, each
