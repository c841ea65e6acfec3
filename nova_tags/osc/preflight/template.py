"""A HOT or CFN template, resolved as far as its parameters allow."""

import contextlib
import fnmatch
import json
from collections.abc import Mapping
from typing import Any

from oslo_utils import strutils

from nova_tags.model import heat, heat_functions
from nova_tags.model.heat_functions import as_call, calls

# The type of an instance group's members.
SCALED_RESOURCE = 'OS::Heat::ScaledResource'

_HIDDEN = '******'
# Raised where a result depends on something that the API does not show.
_UNKNOWN = (LookupError, TypeError, ValueError)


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
            name: _parse_parameter(value, section(schemas.get(name), 'type'))
            for name, value in (parameters or {}).items()
            if value != _HIDDEN
        }

    def type_of(self, definition: Any, name: str = '') -> str:
        """Return a resource's type, or template file, as the environment maps it."""
        found = str(self.resolve_top_level(section(definition, 'type')))
        own = self.registry.get('resources', {}).get(name, {})
        aliases = {
            SCALED_RESOURCE: heat.INSTANCE,
            **self.registry,
            **own,
        }
        seen = set()
        while found not in seen:
            seen.add(found)
            found = _map_type(found, aliases)
        return found

    def properties_of(self, definition: Any) -> Mapping[str, Any]:
        found = self.resolve_top_level(section(definition, 'properties'))
        return found if isinstance(found, Mapping) and not as_call(found) else {}

    def resolve(self, snippet: Any) -> Any:
        snippet = self.resolve_top_level(snippet)
        if isinstance(snippet, Mapping):
            return {key: self.resolve(part) for key, part in snippet.items()}
        if isinstance(snippet, list):
            return [self.resolve(part) for part in snippet]
        return snippet

    def resolve_top_level(self, snippet: Any) -> Any:
        """Resolve a parameter or an ``if``, but nothing within its result."""
        if not (call := as_call(snippet)):
            return snippet
        with contextlib.suppress(*_UNKNOWN):
            if call.name in heat_functions.IF:
                condition, if_true, *rest = call.args
                if_false = rest[0] if rest else None
                return self.resolve_top_level(
                    if_true if self._evaluate(condition) else if_false
                )
            if call.name in heat_functions.GET_PARAMETER:
                return self._parameter(call.args)
        return snippet

    def possible_branches(self, condition: Any, branches: list[Any]) -> list[Any]:
        """Return the branch that an ``if`` takes, or both if that is unknown."""
        with contextlib.suppress(*_UNKNOWN):
            return branches[:1] if self._evaluate(condition) else branches[1:]
        return branches

    def is_enabled(self, definition: Any) -> bool:
        condition = section(definition, 'condition')
        with contextlib.suppress(*_UNKNOWN):
            return condition is None or self._evaluate(condition)
        return True

    def _parameter(self, args: Any) -> Any:
        value: Any = self._parameters
        for key in self.resolve(args) if isinstance(args, list) else [args]:
            value = value[int(key) if isinstance(value, list) else key]
        return value

    def _evaluate(self, condition: Any) -> bool:
        """Raise ValueError, or a lookup's error, if that cannot be told."""
        condition = self.resolve_top_level(condition)
        if isinstance(condition, bool):
            return condition
        if isinstance(condition, str):
            return self._evaluate(self.conditions[condition])
        ((name, args),) = dict(condition).items()
        match name.removeprefix('Fn::').lower():
            case 'not':
                return not self._evaluate(heat_functions.first_argument(args))
            case 'and':
                return all(map(self._evaluate, args))
            case 'or':
                return any(map(self._evaluate, args))
            case 'equals' if not any(calls(sides := self.resolve(args))):
                return bool(sides[0] == sides[1])
        raise ValueError(name)


def _map_type(name: str, aliases: Mapping[str, Any]) -> str:
    if isinstance(target := aliases.get(name), str):
        return target
    for pattern, target in aliases.items():
        if pattern.endswith('*') and fnmatch.fnmatchcase(name, pattern) and target:
            if not target.endswith('*'):
                return str(target)
            suffix = name.removeprefix(pattern.removesuffix('*'))
            return target.removesuffix('*') + suffix
    return name


def _parse_parameter(value: Any, parameter_type: str | None) -> Any:
    """Heat's API gives every parameter as text."""
    if not isinstance(value, str):
        return value
    if parameter_type in ('comma_delimited_list', 'CommaDelimitedList'):
        return value.split(',') if value else []
    if parameter_type in ('boolean', 'Boolean'):
        return strutils.bool_from_string(value)
    if parameter_type in ('json', 'Json', 'number', 'Number'):
        with contextlib.suppress(ValueError):
            return json.loads(value)
    return value
