"""A tag that a condition leaves out: ``{Ref: AWS::NoValue}``, which Heat lacks."""

from collections.abc import Mapping
from typing import Any

from heat.engine import function, resource

from heat_plugins.engine import private

# Heat's own mark for nothing.
_NOTHING = ...


class OmitsTags(resource.Resource):
    tags_property = 'Tags'

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        super().__init__(name, self._without_omitted(definition), stack)

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Any:
        return super().update(self._without_omitted(after), *args, **kwargs)

    def _without_omitted(self, definition: Any) -> Any:
        given = private.parsed_properties(definition)
        tags = given.get(self.tags_property) if isinstance(given, Mapping) else None
        if (pruned := _pruned(tags)) is tags:
            return definition
        changed = {**given, self.tags_property: pruned}
        kept = {key: each for key, each in changed.items() if each is not _NOTHING}
        return private.with_properties(definition, kept)


def _pruned(snippet: Any, in_list: bool = False) -> Any:
    """Return the snippet itself if it leaves nothing out."""
    if isinstance(snippet, function.Macro):
        # Of an "if", the branch that is taken.
        branch = _pruned(snippet.parsed, in_list)
        return snippet if branch is snippet.parsed else branch
    if isinstance(snippet, function.Function):
        is_no_value = (snippet.fn_name, snippet.args) == ('Ref', 'AWS::NoValue')
        return _NOTHING if is_no_value else snippet
    if not isinstance(snippet, Mapping | list):
        # HOT's "if" needs its second branch before Wallaby, and that is then null.
        return _NOTHING if snippet is None and in_list else snippet
    is_list = isinstance(snippet, list)
    parts = dict(enumerate(snippet) if is_list else snippet)
    pruned = {key: _pruned(each, is_list) for key, each in parts.items()}
    if all(pruned[key] is each for key, each in parts.items()):
        return snippet
    kept = {key: each for key, each in pruned.items() if each is not _NOTHING}
    return list(kept.values()) if is_list else kept
