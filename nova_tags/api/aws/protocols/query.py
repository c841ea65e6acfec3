"""From a request's flat parameters to the arguments that botocore was given."""

import functools
import re
from collections.abc import Mapping
from typing import Any

from botocore import model

from nova_tags.api.aws import faults, form
from nova_tags.model import errors

MAX_INDEX = 9999

_INTEGER = re.compile(r'[+-]?[0-9]{1,10}')
_BOOLEANS = {'true': True, 'false': False}


def arguments(shape: model.StructureShape, parameters: Mapping[str, str]) -> Any:
    tree: dict[Any, Any] = {}
    for name, text in parameters.items():
        _insert(tree, shape, name, text)
    return _with_lists(tree, shape)


def _insert(tree: dict[Any, Any], shape: Any, name: str, text: str) -> None:
    """Put a value into a tree whose lists are still dictionaries, keyed by index."""
    steps = name.split('.')[::-1]
    key: str | int
    while True:
        if shape.type_name == 'list':
            # Hand-written requests leave out the index of a list's only value.
            key, shape = _index(steps.pop(), name) if steps else 1, shape.member
        elif steps and steps[-1] in _members(shape):
            key, shape = _members(shape)[steps.pop()]
        else:
            raise _unknown(name)
        if shape.type_name not in ('list', 'structure'):
            break
        tree = tree.setdefault(key, {})
    if steps:
        raise _unknown(name)
    if key in tree:
        raise form.given_twice(name)
    tree[key] = _scalar(shape, name, text)


def _with_lists(node: Any, shape: Any) -> Any:
    if shape.type_name == 'list':
        return [_with_lists(node[index], shape.member) for index in sorted(node)]
    if shape.type_name == 'structure':
        return {key: _with_lists(node[key], shape.members[key]) for key in node}
    return node


@functools.cache
def _members(shape: model.StructureShape) -> dict[str, tuple[str, model.Shape]]:
    """Map each member's name on the wire to its name in botocore, and its shape."""
    members = {}
    for name, member in shape.members.items():
        wire_name = member.serialization.get('name', name)
        capitalized = wire_name[0].upper() + wire_name[1:]
        members[member.serialization.get('queryName', capitalized)] = name, member
    return members


def _index(step: str, name: str) -> int:
    if not (step.isascii() and step.isdecimal()):
        raise _unknown(name)
    if len(step) > len(str(MAX_INDEX)):
        raise faults.Fault(
            faults.INVALID_VALUE,
            f'The index in {errors.quoted(name)} is above {MAX_INDEX}',
        )
    return int(step)


def _scalar(shape: model.Shape, name: str, text: str) -> Any:
    if shape.type_name == 'string':
        return text
    if shape.type_name == 'boolean' and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if shape.type_name in ('integer', 'long') and _INTEGER.fullmatch(text):
        return int(text)
    raise faults.Fault(
        faults.INVALID_VALUE,
        f'The parameter {errors.quoted(name)} must be of type {shape.type_name}, '
        f'which {errors.quoted(text)} is not',
    )


def _unknown(name: str) -> faults.Fault:
    return faults.Fault(
        'UnknownParameter', f'The parameter {errors.quoted(name)} is not recognized'
    )
