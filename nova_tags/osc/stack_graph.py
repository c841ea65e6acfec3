"""Every dependency of a Heat stack, worked out from Heat's own API."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple
from urllib import parse

from nova_tags.model import heat_functions

WRITTEN, IMPLICIT, CROSS_STACK = 'template', 'implicit', 'cross-stack'

_RESOURCE_FUNCTIONS = (*heat_functions.GET_RESOURCE, *heat_functions.GET_ATTRIBUTE)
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
    for resource in resources:
        name = resource.resource_name
        for dependent in resource.required_by:
            through = [
                section
                for section, content in _sections(definitions.get(dependent, {}))
                if name in _resources_in(section, content)
            ]
            kind = WRITTEN if through else IMPLICIT
            found.add(
                Dependency(dependent, name, stack.stack_name, kind, ', '.join(through))
            )
        for section, content in _sections(definitions.get(name, {})):
            for text in _values_in(content, stack.parameters):
                for stack_name, target in others.named_by(text):
                    found.add(
                        Dependency(name, target, stack_name, CROSS_STACK, section)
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
            if stack.id == own_id:
                continue
            for resource in heat.resources.list(stack.identifier):
                location = stack.stack_name, resource.resource_name
                # A physical name ends in a random suffix.
                name_pattern = f'{stack.stack_name}-{resource.resource_name}-*'
                self._by_text.setdefault(name_pattern, []).append(location)
                if physical_id := resource.physical_resource_id:
                    self._by_text.setdefault(physical_id, []).append(location)

    def named_by(self, text: str) -> list[tuple[str, str]]:
        # An ARN is shown even if its target is gone.
        if arn := _ARN.search(parse.unquote(text)):
            stack_name, stack_id, name = map(parse.unquote, arn.groups())
            return [] if stack_id == self._own_id else [(stack_name, name)]
        return self._by_text.get(text) or self._by_text.get(
            _NAME_SUFFIX.sub('-*', text), []
        )


def _sections(definition: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Return each property, and each other section, of a resource's definition."""
    sections: list[tuple[str, Any]] = []
    for section, content in definition.items():
        if section.lower() == 'properties' and isinstance(content, Mapping):
            sections += content.items()
        elif section.lower() != 'type':
            sections.append((section, content))
    return sections


def _resources_in(name: str, part: Any) -> set[str]:
    if name in ('depends_on', 'DependsOn'):
        return set(_texts(part))
    return set(_first_arguments({name: part}, _RESOURCE_FUNCTIONS))


def _values_in(part: Any, parameters: Mapping[str, str]) -> Iterator[str]:
    yield from _texts(part)
    for name in _first_arguments(part, heat_functions.GET_PARAMETER):
        # Heat's API gives every parameter as text, lists and maps included.
        value = str(parameters.get(name, ''))
        yield from (item.strip() for item in value.split(','))
        with contextlib.suppress(ValueError):
            yield from _texts(json.loads(value))


def _first_arguments(snippet: Any, functions: tuple[str, ...]) -> Iterator[str]:
    """Yield the first argument of each call of one of the functions."""
    for call in heat_functions.calls(snippet, functions):
        if isinstance(argument := heat_functions.first_argument(call.args), str):
            yield argument


def _texts(snippet: Any) -> list[str]:
    return [part for part in heat_functions.walk(snippet) if isinstance(part, str)]
