"""A HOT or CFN template, resolved as far as its parameters allow."""

import contextlib
import fnmatch
import json
from collections.abc import Iterator, Mapping
from typing import Any

IF = ('if', 'Fn::If')
_HIDDEN = '******'
_HOT_FUNCTIONS = frozenset(
    {
        *('get_param', 'get_resource', 'get_attr', 'get_file', 'resource_facade'),
        *('str_replace', 'str_replace_strict', 'str_replace_vstrict', 'str_split'),
        *('list_join', 'list_concat', 'list_concat_unique', 'map_merge', 'map_replace'),
        *('if', 'repeat', 'digest', 'yaql', 'filter', 'make_url', 'contains'),
    }
)


def call(snippet: Any) -> tuple[str, Any]:
    """Return a function's name and arguments, or no name for anything else."""
    if isinstance(snippet, Mapping) and len(snippet) == 1:
        ((name, args),) = snippet.items()
        if name in _HOT_FUNCTIONS or name == 'Ref' or str(name).startswith('Fn::'):
            return name, args
    return '', None


def parts(snippet: Any) -> list[Any]:
    if isinstance(snippet, Mapping):
        return list(snippet.values())
    return snippet if isinstance(snippet, list) else []


def calls(snippet: Any) -> Iterator[tuple[str, Any]]:
    """Yield every function in a snippet, at any depth."""
    if call(snippet)[0]:
        yield call(snippet)
    for each in parts(snippet):
        yield from calls(each)


def section(body: Any, name: str) -> Any:
    """Return what HOT calls ``name``, and CFN ``Name``."""
    if not isinstance(body, Mapping):
        return None
    return body.get(name, body.get(name.capitalize()))


class Template:
    """A function whose result cannot be told stays as it is written."""

    def __init__(
        self,
        body: Mapping[str, Any],
        parameters: Mapping[str, Any] | None = None,
        registry: Mapping[str, Any] | None = None,
    ) -> None:
        self.resources: Mapping[str, Any] = section(body, 'resources') or {}
        self.outputs: Mapping[str, Any] = section(body, 'outputs') or {}
        self.conditions: Mapping[str, Any] = section(body, 'conditions') or {}
        self.registry = registry or {}
        schemas = section(body, 'parameters') or {}
        self._parameters = {
            name: _typed(value, section(schemas.get(name), 'type'))
            for name, value in (parameters or {}).items()
            if value != _HIDDEN
        }

    def type_of(self, definition: Any, name: str = '') -> str:
        """Return a resource's type, or template file, after the environment's say."""
        found = str(self.outermost(section(definition, 'type')))
        own = self.registry.get('resources', {}).get(name, {})
        aliases = {
            'OS::Heat::ScaledResource': 'AWS::EC2::Instance',
            **self.registry,
            **own,
        }
        seen = set()
        while found not in seen:
            seen.add(found)
            found = _aliased(found, aliases)
        return found

    def properties_of(self, definition: Any) -> Mapping[str, Any]:
        found = self.outermost(section(definition, 'properties'))
        return found if isinstance(found, Mapping) and not call(found)[0] else {}

    def resolve(self, snippet: Any) -> Any:
        snippet = self.outermost(snippet)
        if isinstance(snippet, Mapping):
            return {key: self.resolve(each) for key, each in snippet.items()}
        if isinstance(snippet, list):
            return [self.resolve(each) for each in snippet]
        return snippet

    def outermost(self, snippet: Any) -> Any:
        """Resolve a parameter or an ``if``, but nothing within its result."""
        name, args = call(snippet)
        with contextlib.suppress(LookupError, TypeError, ValueError):
            if name in IF:
                branches = [*args[1:], None]
                return self.outermost(branches[0 if self._holds(args[0]) else 1])
            if name in ('get_param', 'Ref'):
                value: Any = self._parameters
                for key in self.resolve(args) if isinstance(args, list) else [args]:
                    value = value[int(key) if isinstance(value, list) else key]
                return value
        return snippet

    def is_enabled(self, definition: Any) -> bool:
        condition = section(definition, 'condition')
        with contextlib.suppress(LookupError, TypeError, ValueError):
            return condition is None or self._holds(condition)
        return True

    def _holds(self, condition: Any) -> bool:
        """Raise ValueError, or a lookup's error, if that cannot be told."""
        condition = self.outermost(condition)
        if isinstance(condition, bool):
            return condition
        if isinstance(condition, str):
            return self._holds(self.conditions[condition])
        ((name, args),) = dict(condition).items()
        match name.removeprefix('Fn::').lower():
            case 'not':
                return not self._holds(args[0] if isinstance(args, list) else args)
            case 'and':
                return all(map(self._holds, args))
            case 'or':
                return any(map(self._holds, args))
            case 'equals' if not any(calls(sides := self.resolve(args))):
                return bool(sides[0] == sides[1])
        raise ValueError(name)


def _aliased(name: str, aliases: Mapping[str, Any]) -> str:
    if isinstance(target := aliases.get(name), str):
        return target
    for pattern, target in aliases.items():
        if pattern.endswith('*') and fnmatch.fnmatchcase(name, pattern) and target:
            wild = target.endswith('*')
            return target[:-1] + name[len(pattern) - 1 :] if wild else str(target)
    return name


def _typed(value: Any, kind: str | None) -> Any:
    """Heat's API gives every parameter as text."""
    if not isinstance(value, str):
        return value
    if kind in ('comma_delimited_list', 'CommaDelimitedList'):
        return value.split(',') if value else []
    if kind in ('boolean', 'Boolean'):
        return value.lower() in ('1', 't', 'true', 'on', 'y', 'yes')
    if kind in ('json', 'Json', 'number', 'Number'):
        with contextlib.suppress(ValueError):
            return json.loads(value)
    return value
