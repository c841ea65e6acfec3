"""The files that people write: policies and rates, in YAML or JSON."""

import collections
import json
from collections.abc import Sequence
from typing import Any

import yaml

from nova_tags.client import exceptions
from nova_tags.model import errors, policies

# Four times the largest policy, which leaves room for comments.
MAX_BYTES = 4 * policies.MAX_BYTES


def text_of(content: bytes, may_have_bom: bool = True) -> str:
    try:
        return content.decode('utf-8-sig' if may_have_bom else 'utf-8')
    except UnicodeError:
        raise exceptions.InvalidInput(
            'The file is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8").'
        ) from None


def mapping(content: bytes) -> dict[str, Any]:
    """Read a file, with its numbers and words as the text that was written."""
    if len(content) > MAX_BYTES:
        raise exceptions.InvalidInput(f'The file is larger than {MAX_BYTES >> 10} KiB.')
    text = text_of(content)
    try:
        document = _parse(text)
    except (yaml.YAMLError, RecursionError) as error:
        raise exceptions.InvalidInput(
            f'The file is neither YAML nor JSON: {error}'
        ) from None
    if not (isinstance(document, dict) and document):
        raise exceptions.InvalidInput('The file must hold fields, as "name: value".')
    return document


def _parse(text: str) -> Any:
    try:
        # YAML would refuse the tabs that JSON allows.
        return json.loads(
            text, parse_int=str, parse_float=str, object_pairs_hook=_without_duplicates
        )
    except ValueError:
        root = yaml.compose(text, yaml.SafeLoader)
        return root and _AliasExpander().as_written(root)


class _AliasExpander:
    """Follows aliases, which can make a short file endless."""

    def __init__(self) -> None:
        self._size = 0

    def as_written(self, node: yaml.Node) -> Any:
        self._size += 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self._size > MAX_BYTES:
            raise exceptions.InvalidInput(
                f'With its aliases written out, the file is larger than '
                f'{MAX_BYTES >> 10} KiB.'
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.as_written(item) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return _without_duplicates(
                [self._field(name, value) for name, value in node.value]
            )
        return node.value

    def _field(self, name: yaml.Node, value: yaml.Node) -> tuple[str, Any]:
        is_null = value.tag.endswith(':null')
        return str(self.as_written(name)), None if is_null else self.as_written(value)


def _without_duplicates(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    for name, count in collections.Counter(name for name, _ in pairs).items():
        if count > 1:
            raise exceptions.InvalidInput(
                f'The file gives {errors.quoted(name)} twice.'
            )
    return dict(pairs)
