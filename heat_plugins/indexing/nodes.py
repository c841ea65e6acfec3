"""Functions whose results depend on the scope's indexes."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from heat.common import exception
from heat.engine import function

from heat_plugins.indexing.scope import Scope, resolve

_ABSENT = object()


class Node(function.Function):
    def __init__(self, scope: Scope, definition: Any, name: str, args: Any) -> None:
        super().__init__(definition, name, args)
        self.scope = scope


class Invariant(Node):
    """Is the same for every member, and so is resolved for the first only."""

    def result(self) -> Any:
        if id(self) not in self.scope.cache:
            try:
                value = function.resolve(self.args, nullable=True)
            except exception.UserParameterMissing:
                # As stock Heat's group does, for templates validated without values.
                value = None
            self.scope.cache[id(self)] = value
        return self.scope.cache[id(self)]


class Substitution(Node):
    """Its argument's result, with the indexes put into all text, keys included."""

    variables: Collection[str] = ()

    def result(self) -> Any:
        return self._substitute(resolve(self.args))

    def _substitute(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.scope.substitute_indexes(value, self.variables)
        if isinstance(value, Mapping):
            return {
                self._substitute(key): self._substitute(part)
                for key, part in value.items()
            }
        return list(map(self._substitute, value)) if isinstance(value, list) else value


class KeySubstitution(Substitution):
    def result(self) -> Any:
        return {
            self._substitute(key): value
            for key, value in function.resolve(self.args).items()
        }


class _Digits(str):
    def __eq__(self, other: object) -> bool:
        return str(self) == (str(other) if type(other) is int else other)

    __hash__ = str.__hash__


class IndexInCondition(Substitution):
    """An index in a condition, where it equals both 0 and '0'."""

    def result(self) -> Any:
        return _Digits(super().result())


class If(Node):
    """``if``, whose arguments are the condition and the two branches."""

    def result(self) -> Any:
        condition, if_true, if_false = self.args
        holds = function.resolve(condition)
        if not isinstance(holds, bool):
            holds = self.stack.t.conditions(self.stack).is_enabled(holds)
        return function.resolve(if_true if holds else if_false, nullable=True)

    def validate(self) -> None:
        function.validate(self.args[0])

    def dependencies(self, path: str) -> Iterator[Any]:
        for branch in self.args[1:]:
            # One that no member takes may name a resource that a condition turned off.
            with contextlib.suppress(exception.InvalidTemplateReference):
                yield from function.dependencies(branch, path)


class Lookup(Node):
    """Follows a path, in which a missing entry is an error as far as the index."""

    # How many of the last keys do not depend on it. They are as optional as in Heat.
    optional = 0

    def _is_optional(self, position: int, path: Sequence[Any]) -> bool:
        return position >= len(path) - self.optional


class Parameter(Lookup):
    """``get_param`` or ``Ref``."""

    # The arguments as they were written.
    written: Any = None

    def result(self) -> Any:
        # A map may really have the variable as a key, which works on stock Heat.
        if (found := self._as_written()) is not _ABSENT:
            return found
        name, *path = _as_list(resolve(self.args))
        if (value := self._value_of(name)) is _ABSENT:
            return self.scope.missing('The list of parameters', name)
        if value is None:
            return None
        for position, key in enumerate(path):
            if (value := _entry(value, key)) is _ABSENT:
                if self._is_optional(position, path):
                    return ''
                return self.scope.missing(f'The parameter "{name}"', key)
        return value

    def _value_of(self, name: str) -> Any:
        cache, key = self.scope.cache, ('parameter', name)
        if key not in cache:
            try:
                cache[key] = self.stack.parameters[name]
            except KeyError:
                cache[key] = _ABSENT
            except exception.UserParameterMissing:
                cache[key] = None
        return cache[key]

    def _as_written(self) -> Any:
        if id(self) not in self.scope.cache:
            name, *path = _as_list(self.written)
            value = self._value_of(name) if isinstance(name, str) else _ABSENT
            for key in path:
                value = _entry(value, key)
            self.scope.cache[id(self)] = value
        return self.scope.cache[id(self)]


class Call(Node):
    """A stock function that takes some of its arguments only as plain text."""

    stock: Any = None

    def result(self) -> Any:
        return self.stock(
            self.stack, self.fn_name, function.resolve(self.args)
        ).result()


class Selection(Call):
    """``Fn::Select``, for which a missing entry is an error."""

    collection_name = ''

    def result(self) -> Any:
        key, collection = (function.resolve(argument) for argument in self.args)
        if isinstance(collection, list | Mapping):
            found = _entry(collection, key)
            if found is _ABSENT:
                return self.scope.missing(self.collection_name, key)
            return found
        # Text that holds JSON, or something not resolved yet.
        found = super().result()
        if found == '' and collection:
            return self.scope.missing(self.collection_name, key)
        return found


class Attribute(Lookup):
    """``get_attr`` or ``Fn::GetAtt``, asked of the resource itself."""

    def result(self) -> Any:
        name, *path = function.resolve(self.args)
        if self._proxy('unknown').action == 'INIT':
            return None
        target = self.scope.resource(name)
        if not path:
            return {
                key: target.FnGetAtt(key) for key in target.attributes if key != 'show'
            }
        if (value := target.FnGetAtt(*path)) is not None:
            return value
        # Heat also answers None for a path that leads nowhere, or to a list by '0'.
        attribute, *keys = path
        value = target.FnGetAtt(attribute)
        for position, key in enumerate(keys):
            if value is not None and (value := _entry(value, key)) is _ABSENT:
                if not self._is_optional(position, keys):
                    self.scope.missing(f'The attribute "{attribute}" of "{name}"', key)
                return None
        return value

    def dependencies(self, path: str) -> Iterator[Any]:
        yield from super().dependencies(path)
        yield self._proxy(path)

    def _proxy(self, path: str) -> Any:
        name = function.resolve(self.args[0])
        try:
            return self.stack[name]
        except KeyError:
            raise exception.InvalidTemplateReference(resource=name, key=path) from None


def _as_list(arguments: Any) -> Sequence[Any]:
    return arguments if isinstance(arguments, list) and arguments else [arguments]


def _entry(collection: Any, key: Any) -> Any:
    try:
        return collection[key if isinstance(collection, dict) else int(key)]
    except (LookupError, TypeError, ValueError):
        return _ABSENT
