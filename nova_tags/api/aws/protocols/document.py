"""From the values that botocore is to return to the XML that it reads."""

import functools
import itertools
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any

from botocore import model

from nova_tags.api.aws.values import Table, as_text
from nova_tags.model import paging, rules

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# A parser would turn a bare carriage return into a line feed.
_ENTITIES = {'&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;'}
_NEEDS_ESCAPE = re.compile(f'[{"".join(_ENTITIES)}]|{rules.UNSTORABLE.pattern}')
_is_awkward = _NEEDS_ESCAPE.search
# Bytes. A larger answer waits in a file.
_IN_MEMORY = 2 * 1024 * 1024
_ROWS_AT_ONCE = 200

Renderer = Callable[[Any], str]


def answer(
    operation: model.OperationModel,
    version: str,
    request_id: str,
    result: Mapping[str, Any],
) -> IO[bytes]:
    """Lists in ``result`` may be any iterables; members that are None are left out."""
    # Not sent as it is made: a failure on the way must still become an error.
    buffer = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    for piece in _answer(operation, version, request_id, result):
        buffer.write(piece.encode())
    buffer.seek(0)
    return buffer


def _answer(
    operation: model.OperationModel,
    version: str,
    request_id: str,
    result: Mapping[str, Any],
) -> Iterator[str]:
    root = f'{operation.name}Response'
    yield f'{_DECLARATION}<{root} xmlns="http://ec2.amazonaws.com/doc/{version}/">'
    yield f'<requestId>{request_id}</requestId>'
    if operation.output_shape is None:
        yield '<return>true</return>'
    else:
        members = operation.output_shape.members
        for name, value in result.items():
            yield from _pieces(members[name], name, value) if name in members else ()
    yield f'</{root}>'


def error(code: str, message: str, request_id: str) -> bytes:
    return (
        f'{_DECLARATION}<Response><Errors><Error><Code>{code}</Code>'
        f'<Message>{escape(message)}</Message></Error></Errors>'
        f'<RequestID>{request_id}</RequestID></Response>'
    ).encode()


def element(shape: Any, name: str, value: Any) -> str:
    return _renderer(shape, name)(value)


def escape(text: str) -> str:
    # Tags cannot hold what XML cannot, but an image's name, say, can.
    return _NEEDS_ESCAPE.sub(_replacement, text)


def _replacement(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0], '\ufffd')


def _pieces(shape: Any, name: str, value: Any) -> Iterator[str]:
    """Yield a list item by item, so that a large one is never in memory."""
    if value is not None and shape.type_name == 'list':
        start, end = _tags(shape, name)
        yield start
        yield from _items(shape.member, value)
        yield end
    elif value is not None:
        yield _renderer(shape, name)(value)


def _items(shape: Any, items: Any) -> Iterator[str]:
    if isinstance(items, Table):
        return _rows(_row_template(shape, items.names), items)
    return map(_renderer(shape, 'item'), items)


@functools.cache
def _row_template(shape: Any, names: tuple[str, ...]) -> str:
    return element(shape, 'item', dict.fromkeys(names, '%s'))


def _rows(template: str, table: Table) -> Iterator[str]:
    """Tags are most of a long answer, and nearly all need only be filled in."""
    for rows in paging.batches(table.rows, _ROWS_AT_ONCE):
        texts = tuple(itertools.chain.from_iterable(rows))
        if _is_awkward(''.join(texts)):
            texts = tuple(map(escape, texts))
        yield (template * len(rows)) % texts


def _tags(shape: Any, default_name: str) -> tuple[str, str]:
    name = shape.serialization.get('name', default_name)
    return f'<{name}>', f'</{name}>'


@functools.cache
def _renderer(shape: Any, default_name: str) -> Renderer:
    """Return the function that turns a value of a shape into its element."""
    start, end = _tags(shape, default_name)
    if shape.type_name == 'list':
        member = shape.member
        return lambda items: f'{start}{"".join(_items(member, items))}{end}'
    if shape.type_name == 'structure':
        return _structure_renderer(shape, start, end)
    if shape.type_name == 'string':
        return lambda text: f'{start}{escape(text) if _is_awkward(text) else text}{end}'
    return lambda value: f'{start}{as_text(value)}{end}'


def _structure_renderer(shape: Any, start: str, end: str) -> Renderer:
    members = {name: _renderer(member, name) for name, member in shape.members.items()}

    def structure(fields: Any) -> str:
        # Items also hold what only filters read, or an older botocore lacks.
        parts = [
            members[name](value)
            for name, value in fields.items()
            if value is not None and name in members
        ]
        return f'{start}{"".join(parts)}{end}'

    return structure
