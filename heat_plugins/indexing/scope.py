"""The state that a group's functions are resolved in."""

import contextlib
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from heat.common import exception
from heat.engine import function

from heat_plugins.engine import stacks
from heat_plugins.indexing import limits, names

# A resource_def with its functions resolved: type, properties and metadata.
Resolved = dict[str, Any]


class IndexFailure(exception.HeatException):
    msg_fmt = '%(reason)s'


class Scope:
    def __init__(self, stack: Any, path: tuple[str | None, ...]) -> None:
        self._stack = weakref.ref(stack)
        # The names that lead from the stack to the group.
        self.path = path
        # The index that each variable stands for. One that is absent stays as text.
        self.indexes: dict[str, str] = {}
        # Whether a failed lookup is an error, or the empty string as in stock Heat.
        self.strict = False
        # What is the same for every member, kept for one pass over them.
        self.cache: dict[Any, Any] = {}
        # Whether groups within the group are left as stock Heat leaves them.
        self.is_stock = False
        # While only a sample is wanted: an item for each further member to look at.
        self._allowance: Iterator[int] | None = None

    @property
    def stack(self) -> Any:
        return self._stack()

    @contextlib.contextmanager
    def with_index(
        self, variable: str, index: str | None, strict: bool
    ) -> Iterator[None]:
        before = self.indexes, self.strict
        if index is not None:
            self.indexes = {**self.indexes, variable: index}
        self.strict = strict
        try:
            yield
        finally:
            self.indexes, self.strict = before

    @contextlib.contextmanager
    def sampling(self, allowance: Iterable[int] = ()) -> Iterator[None]:
        before, self._allowance = self._allowance, iter(allowance)
        try:
            yield
        finally:
            self._allowance = before

    def resolve_members(
        self, indexes: Iterable[str], resolve: Callable[[str], Resolved | None]
    ) -> dict[str, Resolved]:
        """Resolve a group's members. A sample keeps only the first result."""
        found: dict[str, Resolved] = {}
        for index in indexes:
            resolved = resolve(index)
            if resolved is not None and (self._allowance is None or not found):
                found[index] = resolved
            if self._allowance is not None and next(self._allowance, None) is None:
                break
        return found

    def add_to_total(self, size: int) -> None:
        """Add the inner group at these indexes to the pass's total, once."""
        if (key := ('size', *self.indexes.items())) not in self.cache:
            self.cache[key] = size
            self.cache['total'] = self.cache.get('total', 0) + size
        limits.check(self.cache['total'])

    def substitute_indexes(self, text: str, variables: Collection[str]) -> str:
        for variable, index in self.indexes.items():
            if variable in variables:
                text = text.replace(variable, index)
        return text

    def missing(self, what: str, key: Any) -> str:
        # A key is None while the resource that supplies it does not exist.
        if self.strict and key is not None:
            raise IndexFailure(reason=f'{what} has no entry "{key}"')
        return ''

    def removed(self, outer_levels: Iterable[str | None] = ()) -> names.Removed:
        """Return what is stored of the group or, below some levels, of an inner one."""
        members = (self.indexes.get(variable or '') for variable in outer_levels)
        stack_id = stacks.stored_id(self.stack)
        return names.removed(self.stack.context, stack_id, (*self.path, *members))

    def resource(self, name: str) -> Any:
        """Return a resource itself: Heat passes on only attributes that it foresaw."""
        if ('resource', name) not in self.cache:
            self.cache['resource', name] = stacks.stored_resource(self.stack, name)
        return self.cache['resource', name]


def resolve(snippet: Any) -> Any:
    """Resolve a compiled snippet, which holds only plain lists and dictionaries.

    Heat's own function tests each part against abstract classes, and this runs for
    every member. Ellipsis is Heat's mark for an ``if`` that gives nothing.
    """
    snippet_type = type(snippet)
    if snippet_type is str:
        return snippet
    if snippet_type is dict:
        return {
            key: value
            for key, part in snippet.items()
            if (value := resolve(part)) is not ...
        }
    if snippet_type is list:
        return [value for part in snippet if (value := resolve(part)) is not ...]
    return snippet.result() if isinstance(snippet, function.Function) else snippet


def substitute(value: Any, variable: str, index: str) -> Any:
    """Do as stock Heat does to a member's resolved properties: values, not keys."""
    if isinstance(value, str):
        return value.replace(variable, index)
    if isinstance(value, dict):
        return {key: substitute(part, variable, index) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [substitute(item, variable, index) for item in value]
    return value


def unparse(snippet: Any) -> Any:
    """Return a parsed snippet as it was written, with both branches of every ``if``."""
    if isinstance(snippet, function.Function):
        return {snippet.fn_name: unparse(snippet.args)}
    if isinstance(snippet, Mapping):
        return {key: unparse(value) for key, value in snippet.items()}
    return [unparse(item) for item in snippet] if isinstance(snippet, list) else snippet
