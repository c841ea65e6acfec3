"""From the values that botocore is to return to the XML that it reads."""

import datetime
import functools
import io
import re
from collections.abc import Callable, Mapping
from typing import Any

from botocore import model

from nova_tags import rules

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# A parser would turn a bare carriage return into a line feed.
_ENTITIES = {'&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;'}
_NEEDS_ESCAPE = re.compile(f'[{"".join(_ENTITIES)}]|{rules.UNSTORABLE.pattern}')

Write = Callable[[str], object]
Writer = Callable[[Any, Write], object]


def answer(
    operation: model.OperationModel,
    version: str,
    request_id: str,
    result: Mapping[str, Any],
) -> bytes:
    """Lists in ``result`` may be any iterables; members that are None are left out."""
    root = f'{operation.name}Response'
    # Encoding as it goes keeps one emoji from making the whole text four times larger.
    buffer = io.BytesIO()
    text = io.TextIOWrapper(buffer, encoding='utf-8', newline='')
    text.write(
        f'{_DECLARATION}<{root} xmlns="http://ec2.amazonaws.com/doc/{version}/">'
    )
    text.write(f'<requestId>{request_id}</requestId>')
    if operation.output_shape is None:
        text.write('<return>true</return>')
    else:
        _writer(operation.output_shape)(result, text.write)
    text.write(f'</{root}>')
    text.flush()
    return buffer.getvalue()


def error(code: str, message: str, request_id: str) -> bytes:
    return (
        f'{_DECLARATION}<Response><Errors><Error><Code>{code}</Code>'
        f'<Message>{_escape(message)}</Message></Error></Errors>'
        f'<RequestID>{request_id}</RequestID></Response>'
    ).encode()


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime.datetime):
        # OpenStack's times are in UTC, whether or not they say so.
        return value.replace(tzinfo=None).isoformat(timespec='milliseconds') + 'Z'
    return str(value)


def _escape(text: str) -> str:
    # Tags cannot hold what XML cannot, but an image's name, say, can.
    return _NEEDS_ESCAPE.sub(lambda found: _ENTITIES.get(found[0], '\ufffd'), text)


def _writer(shape: Any) -> Writer:
    """Return the function that writes the content of a list or a structure."""
    if shape.type_name == 'list':
        write_item = _element(shape.member, 'item')

        def write_list(items: Any, write: Write) -> None:
            for item in items:
                write_item(item, write)

        return write_list

    members = {name: _element(member, name) for name, member in shape.members.items()}

    def write_structure(fields: Any, write: Write) -> None:
        for name, value in fields.items():
            if value is not None:
                members[name](value, write)

    return write_structure


@functools.cache
def _element(shape: Any, default_name: str) -> Writer:
    name = shape.serialization.get('name', default_name)
    start, end = f'<{name}>', f'</{name}>'
    if shape.type_name not in ('list', 'structure'):
        to_text = _escape if shape.type_name == 'string' else as_text
        return lambda value, write: write(start + to_text(value) + end)
    write_content = _writer(shape)

    def write_element(value: Any, write: Write) -> None:
        write(start)
        write_content(value, write)
        write(end)

    return write_element
