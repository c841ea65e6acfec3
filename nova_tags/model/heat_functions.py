"""Finds the intrinsic functions in a snippet of a template, as it is written."""

from collections.abc import Collection, Container, Iterator, Mapping
from typing import Any, NamedTuple

DEFAULT_INDEX_VARIABLE = '%index%'

IF = ('if', 'Fn::If')
GET_PARAMETER = ('get_param', 'Ref')
GET_RESOURCE = ('get_resource', 'Ref')
GET_ATTRIBUTE = ('get_attr', 'Fn::GetAtt')
_BOOLEAN = ('not', 'and', 'or', 'Fn::Not', 'Fn::And', 'Fn::Or')


class Replacement(NamedTuple):
    """Where a function has its placeholders and its text, among its arguments."""

    placeholders_at: str | int
    text_at: str | int


REPLACEMENTS = {
    'str_replace': Replacement('params', 'template'),
    'str_replace_strict': Replacement('params', 'template'),
    'str_replace_vstrict': Replacement('params', 'template'),
    'repeat': Replacement('for_each', 'template'),
    'Fn::Replace': Replacement(0, 1),
}

# Other functions that pass text along unchanged, each with the position of the one
# argument that it inspects, if it has one.
_PASSING_TEXT = {
    'list_concat': None,
    'list_join': None,
    'map_merge': None,
    'str_split': 2,
    'Fn::Base64': None,
    'Fn::Join': None,
    'Fn::Select': 0,
    'Fn::Split': None,
}

# The functions of all versions of HOT and CFN, outside conditions.
ALL = frozenset(
    {
        *IF, *GET_PARAMETER, *GET_RESOURCE, *GET_ATTRIBUTE, *REPLACEMENTS,
        *_PASSING_TEXT, 'contains', 'digest', 'filter', 'get_file',
        'list_concat_unique', 'make_url', 'map_replace', 'resource_facade', 'yaql',
        'Fn::FindInMap', 'Fn::GetAZs', 'Fn::MemberListToMap', 'Fn::ResourceFacade',
    }
)  # fmt: skip


class Call(NamedTuple):
    name: str
    args: Any


# What a condition gives to leave a tag out. Stock Heat lacks it.
NO_VALUE = Call('Ref', 'AWS::NoValue')


def children(snippet: Any) -> list[Any]:
    """Return the values of a map, the items of a list, and nothing for a scalar."""
    if isinstance(snippet, Mapping):
        return list(snippet.values())
    return snippet if isinstance(snippet, list) else []


def walk(snippet: Any) -> Iterator[Any]:
    """Yield a snippet and all that it contains, at any depth."""
    yield snippet
    for child in children(snippet):
        yield from walk(child)


def entries(snippet: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each key of each map in a snippet, with its value."""
    for part in walk(snippet):
        if isinstance(part, Mapping):
            yield from part.items()


def as_call(snippet: Any, names: Container[str] = ALL) -> Call | None:
    """Return None unless the snippet is a call of one of the named functions."""
    if isinstance(snippet, Mapping) and len(snippet) == 1:
        ((name, args),) = snippet.items()
        if name in names:
            return Call(name, args)
    return None


def calls(snippet: Any, names: Container[str] = ALL) -> Iterator[Call]:
    """Yield each call of one of the named functions, at any depth."""
    for part in walk(snippet):
        if call := as_call(part, names):
            yield call


def first_argument(args: Any) -> Any:
    return args[0] if isinstance(args, list) and args else args


def split_arguments(call: Call) -> tuple[Any, Any]:
    """Return the arguments that a call inspects, and those that it passes along."""
    name, args = call
    if name in REPLACEMENTS and children(args) and not as_call(args):
        arguments = dict(args if isinstance(args, Mapping) else enumerate(args))
        placeholders_at = REPLACEMENTS[name].placeholders_at
        placeholders = arguments.get(placeholders_at)
        if not as_call(placeholders):
            # The names of the placeholders are no part of the result.
            arguments[placeholders_at] = children(placeholders)
        return None, list(arguments.values())
    if name not in _PASSING_TEXT and name not in REPLACEMENTS:
        return args, None
    position = _PASSING_TEXT.get(name)
    if position is not None and position < len(children(args)):
        return children(args)[position], args
    return None, args


def mentions(snippet: Any, variables: Collection[str]) -> bool:
    """Tell whether any text in a snippet, keys included, holds one of the variables."""
    if isinstance(snippet, str):
        return any(variable in snippet for variable in variables)
    keys = list(snippet) if isinstance(snippet, Mapping) else []
    return any(mentions(part, variables) for part in keys + children(snippet))


def inline_conditions(condition: Any, definitions: Mapping[str, Any]) -> Any:
    """Put their definitions in place of the names in a condition."""
    if isinstance(condition, str) and condition in definitions:
        # Heat refuses a circular definition only if the condition is used.
        others = {name: body for name, body in definitions.items() if name != condition}
        return inline_conditions(definitions[condition], others)
    if isinstance(condition, list):
        return [inline_conditions(part, definitions) for part in condition]
    if isinstance(condition, Mapping):
        return {
            name: inline_conditions(args, definitions) if name in _BOOLEAN else args
            for name, args in condition.items()
        }
    return condition


def reads_index(
    snippet: Any,
    variables: Collection[str],
    conditions: Mapping[str, Any],
    names: Container[str] = ALL,
) -> bool:
    """Tell whether any function in a snippet, or its condition, mentions a variable."""
    for name, args in calls(snippet, names):
        if name in IF and isinstance(args, list) and args:
            condition, *branches = args
            args = [inline_conditions(condition, conditions), *branches]
        if mentions(args, variables):
            return True
    return False
