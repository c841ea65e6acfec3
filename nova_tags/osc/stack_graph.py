"""Every dependency of a Heat stack, worked out from Heat's own API."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib import parse

WRITTEN, IMPLICIT, CROSS_STACK = 'template', 'implicit', 'cross-stack'

_RESOURCE_FUNCTIONS = ('get_resource', 'get_attr', 'Ref', 'Fn::GetAtt')
_PARAMETER_FUNCTIONS = ('get_param', 'Ref')
_ARN = re.compile(r'arn:openstack:heat::\w+:stacks/([^/]+)/([^/]+)/resources/([^/?]+)')
_NAME_SUFFIX = re.compile(r'-[a-z0-9]{12}$')
_EDGE_STYLES = {WRITTEN: 'solid', IMPLICIT: 'dashed', CROSS_STACK: 'bold'}


class Dependency(NamedTuple):
    resource: str
    depends_on: str
    # The stack that holds what is depended on.
    stack: str
    kind: str
    # The property or the section that holds the reference.
    through: str


def dependencies(heat: Any, stack: Any) -> list[Dependency]:
    """``heat`` is a python-heatclient client, and ``stack`` one of its stacks."""
    template = heat.stacks.template(stack.identifier)
    definitions = template.get('resources') or template.get('Resources') or {}
    resources = heat.resources.list(stack.identifier)
    others = _OtherStacks(heat, stack.id)
    found = set()
    for each in resources:
        for dependent in each.required_by:
            parts = _parts(definitions.get(dependent, {}))
            through = [
                n for n, part in parts if each.resource_name in _resources_in(n, part)
            ]
            kind = WRITTEN if through else IMPLICIT
            edge = dependent, each.resource_name, stack.stack_name
            found.add(Dependency(*edge, kind, ', '.join(through)))
        for name, part in _parts(definitions.get(each.resource_name, {})):
            for text in _values_in(part, stack.parameters):
                for stack_name, target in others.named_by(text):
                    found.add(
                        Dependency(
                            each.resource_name, target, stack_name, CROSS_STACK, name
                        )
                    )
    return sorted(found)


def as_dot(stack_name: str, edges: Iterable[Dependency]) -> str:
    """Return Graphviz text: implicit edges are dashed, cross-stack ones bold."""

    def quoted(text: str) -> str:
        return '"{}"'.format(re.sub(r'["\\]', r'\\\g<0>', text))

    lines = [f'digraph {quoted(stack_name)} {{', '  rankdir=LR;']
    for edge in edges:
        target = edge.depends_on
        if edge.kind == CROSS_STACK:
            target = f'{edge.stack}/{target}'
            lines.append(f'  {quoted(target)} [shape=box];')
        lines.append(
            f'  {quoted(edge.resource)} -> {quoted(target)} '
            f'[style={_EDGE_STYLES[edge.kind]}, label={quoted(edge.through)}];'
        )
    return '\n'.join([*lines, '}', ''])


class _OtherStacks:
    """The project's other resources, under every name that a reference may use."""

    def __init__(self, heat: Any, own_id: str) -> None:
        self._own_id = own_id
        self._by_text: dict[str, list[tuple[str, str]]] = {}
        for stack in heat.stacks.list(show_nested=True):
            for each in (
                heat.resources.list(stack.identifier) if stack.id != own_id else ()
            ):
                place = stack.stack_name, each.resource_name
                for text in filter(
                    None, [each.physical_resource_id, '{}-{}-*'.format(*place)]
                ):
                    self._by_text.setdefault(text, []).append(place)

    def named_by(self, text: str) -> list[tuple[str, str]]:
        # An ARN is shown even if its target is gone.
        if arn := _ARN.search(parse.unquote(text)):
            stack_name, stack_id, name = map(parse.unquote, arn.groups())
            return [] if stack_id == self._own_id else [(stack_name, name)]
        return self._by_text.get(text) or self._by_text.get(
            _NAME_SUFFIX.sub('-*', text), []
        )


def _parts(definition: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return each property, and each other section, of a resource's definition."""
    parts: list[tuple[str, Any]] = []
    for section, content in definition.items():
        if section.lower() == 'properties' and isinstance(content, Mapping):
            parts += content.items()
        elif section.lower() != 'type':
            parts.append((section, content))
    return parts


def _resources_in(name: str, part: Any) -> set[str]:
    if name in ('depends_on', 'DependsOn'):
        return set(_texts(part))
    return set(_arguments({name: part}, _RESOURCE_FUNCTIONS))


def _values_in(part: Any, parameters: Mapping[str, str]) -> Iterator[str]:
    yield from _texts(part)
    for name in _arguments(part, _PARAMETER_FUNCTIONS):
        # Heat's API gives every parameter as text, lists and maps included.
        value = str(parameters.get(name, ''))
        yield from (each.strip() for each in value.split(','))
        with contextlib.suppress(ValueError):
            yield from _texts(json.loads(value))


def _arguments(snippet: Any, functions: tuple[str, ...]) -> Iterator[str]:
    """Yield the first argument of each use of one of the functions."""
    if isinstance(snippet, list):
        for each in snippet:
            yield from _arguments(each, functions)
    elif isinstance(snippet, Mapping):
        for key, value in snippet.items():
            first = value[0] if isinstance(value, list) and value else value
            if key in functions and isinstance(first, str):
                yield first
            yield from _arguments(value, functions)


def _texts(snippet: Any) -> Iterator[str]:
    if isinstance(snippet, str):
        yield snippet
    elif isinstance(snippet, list | Mapping):
        for each in snippet.values() if isinstance(snippet, Mapping) else snippet:
            yield from _texts(each)
