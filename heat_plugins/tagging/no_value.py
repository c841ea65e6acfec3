"""A tag that a condition leaves out: ``{Ref: AWS::NoValue}``, which Heat lacks."""

from collections.abc import Mapping
from typing import Any

from heat.engine import function

from heat_plugins.engine import private
from nova_tags.model import heat_functions

# Heat's own mark for nothing.
_NOTHING = ...


def remove(definition: Any, property_name: str | None) -> Any:
    """Return a resource's definition without what is left out of its tags property."""
    given = private.parsed_properties(definition)
    if not isinstance(given, Mapping):
        return definition
    tags = given.get(property_name)
    if (pruned := _pruned(tags)) is tags:
        return definition
    changed = {**given, property_name: pruned}
    if pruned is _NOTHING:
        del changed[property_name]
    return private.with_properties(definition, changed)


def _pruned(snippet: Any, in_list: bool = False) -> Any:
    """Return the snippet itself if it leaves nothing out."""
    if isinstance(snippet, function.Macro):
        # Of an "if", the branch that is taken.
        branch = _pruned(snippet.parsed, in_list)
        return snippet if branch is snippet.parsed else branch
    if isinstance(snippet, function.Function):
        is_no_value = (snippet.fn_name, snippet.args) == heat_functions.NO_VALUE
        return _NOTHING if is_no_value else snippet
    if not isinstance(snippet, Mapping | list):
        # HOT's "if" needs its second branch before Wallaby, and that is then null.
        return _NOTHING if snippet is None and in_list else snippet
    is_list = isinstance(snippet, list)
    parts = dict(enumerate(snippet) if is_list else snippet)
    pruned = {key: _pruned(part, is_list) for key, part in parts.items()}
    if all(pruned[key] is part for key, part in parts.items()):
        return snippet
    kept = {key: part for key, part in pruned.items() if part is not _NOTHING}
    return list(kept.values()) if is_list else kept
