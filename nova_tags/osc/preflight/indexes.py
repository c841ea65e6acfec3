"""Whether a group's members differ with the plugin and without.

Stock Heat resolves functions first, and then fills the index into the values of the
properties. That comes to the same wherever a function only passes the text along.
"""

from collections.abc import Mapping
from typing import Any

from nova_tags.osc.preflight.template import (
    IF,
    Template,
    call,
    calls,
    parts,
    section,
)

# Functions that pass text along, and the position of an argument that they look at.
_PASSING: dict[str, int | None] = {
    **dict.fromkeys(['list_join', 'list_concat', 'map_merge', 'repeat']),
    **dict.fromkeys(['str_replace', 'str_replace_strict', 'str_replace_vstrict']),
    **dict.fromkeys(['Fn::Join', 'Fn::Replace', 'Fn::Base64', 'Fn::Split']),
    'Fn::Select': 0,
    'str_split': 2,
}
_PLACEHOLDERS = ('params', 'for_each')


def matters(template: Template, member: Any, variable: str) -> bool:
    """``member`` is a ``resource_def``."""
    # Stock Heat fills nothing into metadata.
    in_metadata = (args for _, args in calls(section(member, 'metadata')))
    return _is_read(template, member, variable) or any(
        _mentions(each, variable) for each in in_metadata
    )


def _is_read(
    template: Template, snippet: Any, variable: str, keys_count: bool = False
) -> bool:
    def any_read(snippets: list[Any], keys_count: bool = True) -> bool:
        return any(_is_read(template, e, variable, keys_count) for e in snippets)

    name, args = call(snippet)
    if not name:
        keys = list(snippet) if keys_count and isinstance(snippet, Mapping) else []
        return _mentions(keys, variable) or any_read(parts(snippet), keys_count)
    if name in IF and isinstance(args, list):
        if _mentions(_spelled_out(template, args[:1]), variable):
            return True
        taken = template.outermost({name: [args[0], 1, 2]})
        return any_read(args[taken : taken + 1] if taken in (1, 2) else args[1:])
    if name not in _PASSING:
        return _mentions(args, variable)
    if (at := _PASSING[name]) is not None and _mentions(
        parts(args)[at : at + 1], variable
    ):
        return True
    # The names of placeholders are no part of the result.
    if isinstance(args, Mapping) and not call(args)[0]:
        return any_read(
            [_values(v) if k in _PLACEHOLDERS else v for k, v in args.items()]
        )
    if name == 'Fn::Replace':
        return any_read([_values(each) for each in parts(args)])
    return any_read([args])


def _values(snippet: Any) -> Any:
    is_map = isinstance(snippet, Mapping) and not call(snippet)[0]
    return parts(snippet) if is_map else snippet


def _spelled_out(template: Template, condition: Any) -> list[Any]:
    """Return a condition, with those that it names."""
    texts, found = [condition], []
    while texts:
        found.append(each := texts.pop())
        named = template.conditions.get(each) if isinstance(each, str) else None
        texts += parts(each) if named is None or named in found else [named]
    return found


def _mentions(snippet: Any, variable: str) -> bool:
    if isinstance(snippet, str):
        return variable in snippet
    keys = list(snippet) if isinstance(snippet, Mapping) else []
    return any(_mentions(each, variable) for each in keys + parts(snippet))
