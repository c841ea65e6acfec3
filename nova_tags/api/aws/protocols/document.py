"""From the values that botocore is to return to the XML that it reads."""

import functools
import io
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any

from botocore import model

from nova_tags.api.aws.values import as_text
from nova_tags.model import rules

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# A parser would turn a bare carriage return into a line feed.
_ENTITIES = {'&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;'}
_NEEDS_ESCAPE = re.compile(f'[{"".join(_ENTITIES)}]|{rules.UNSTORABLE.pattern}')
_is_awkward = _NEEDS_ESCAPE.search
# Bytes. A larger answer waits in a file.
_IN_MEMORY = 2 * 1024 * 1024

Renderer = Callable[[Any], str]


def answer(
    operation: model.OperationModel,
    version: str,
    request_id: str,
    result: Mapping[str, Any],
) -> IO[bytes]:
    """Lists in ``result`` may be any iterables; members that are None are left out."""
    root = f'{operation.name}Response'
    # Not sent as it is made: a failure on the way must still become an error.
    buffer = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    text = io.TextIOWrapper(buffer, encoding='utf-8', newline='')
    text.write(
        f'{_DECLARATION}<{root} xmlns="http://ec2.amazonaws.com/doc/{version}/">'
    )
    text.write(f'<requestId>{request_id}</requestId>')
    if operation.output_shape is None:
        text.write('<return>true</return>')
    else:
        members = operation.output_shape.members
        for name, value in result.items():
            text.writelines(
                _pieces(members[name], name, value) if name in members else ()
            )
    text.write(f'</{root}>')
    text.seek(0)
    return text.detach()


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
        yield from map(_renderer(shape.member, 'item'), value)
        yield end
    elif value is not None:
        yield _renderer(shape, name)(value)


def _tags(shape: Any, default_name: str) -> tuple[str, str]:
    name = shape.serialization.get('name', default_name)
    return f'<{name}>', f'</{name}>'


@functools.cache
def _renderer(shape: Any, default_name: str) -> Renderer:
    """Return the function that turns a value of a shape into its element."""
    start, end = _tags(shape, default_name)
    if shape.type_name == 'list':
        item = _renderer(shape.member, 'item')
        return lambda items: f'{start}{"".join(map(item, items))}{end}'
    if shape.type_name == 'structure':
        return _structure_renderer(shape, start, end)
    if shape.type_name == 'string':
        return lambda text: f'{start}{escape(text) if _is_awkward(text) else text}{end}'
    return lambda value: f'{start}{as_text(value)}{end}'


def _structure_renderer(shape: Any, start: str, end: str) -> Renderer:
    members = {name: _renderer(each, name) for name, each in shape.members.items()}

    def structure(fields: Any) -> str:
        # Items also hold what only filters read, or an older botocore lacks.
        parts = [
            members[k](value)
            for k, value in fields.items()
            if value is not None and k in members
        ]
        return f'{start}{"".join(parts)}{end}'

    if any(each.type_name != 'string' for each in shape.members.values()):
        return structure

    @functools.cache
    def template(*names: str) -> str | None:
        is_known = members.keys() >= set(names)
        return structure(dict.fromkeys(names, '%s')) if is_known else None

    def texts_only(fields: Any) -> str:
        """Tags are most of a long answer, and nearly all need only be filled in."""
        form, texts = template(*fields), tuple(fields.values())
        if not form or None in texts or _is_awkward(''.join(texts)):
            return structure(fields)
        return form % texts

    return texts_only
