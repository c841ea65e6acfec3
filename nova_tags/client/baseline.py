"""A row's tags as they were exported, by which an import tells what was edited.

The baseline is one cell of its row, so it moves with the row. It is encoded, so that
replacing text across the sheet does not edit it too, and it has a checksum.
"""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from typing import NamedTuple

_PREFIX = 'v1.'
# Longer keys and values are shortened, so that 50 tags fit in one of Excel's cells.
_MAX_LENGTH, _KEPT_LENGTH = 80, 60
_MAX_DECODED_BYTES = 1 << 17


class Baseline(NamedTuple):
    # It stays with that resource, even if its cell is copied to another row.
    resource_id: str
    # Keys and values in their short forms.
    tags: Mapping[str, str]
    is_from_workbook: bool

    def value_of(self, key: str) -> str | None:
        return self.tags.get(_short_form(key))

    def holds(self, key: str, value: str | None) -> bool:
        """Tell whether the tag had this value. None is no tag."""
        return self.value_of(key) == (None if value is None else _short_form(value))


def encode(resource_id: str, tags: Mapping[str, str], is_for_workbook: bool) -> str:
    short = {_short_form(key): _short_form(value) for key, value in tags.items()}
    text = json.dumps(
        [resource_id, short, is_for_workbook], ensure_ascii=False, separators=(',', ':')
    )
    return _PREFIX + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()


def decode(cell: str) -> Baseline | None:
    """Return None if the cell is damaged."""
    decompressor = zlib.decompressobj()
    try:
        compressed = base64.urlsafe_b64decode(cell.removeprefix(_PREFIX))
        text = decompressor.decompress(compressed, _MAX_DECODED_BYTES)
        resource_id, tags, is_from_workbook = json.loads(text)
        decoded = Baseline(
            resource_id, {key: str(tags[key]) for key in tags}, is_from_workbook
        )
    except (ValueError, TypeError, LookupError, RecursionError, zlib.error):
        return None
    # zlib verifies its checksum at the end of the stream.
    return decoded if decompressor.eof and isinstance(resource_id, str) else None


def _short_form(text: str) -> str:
    # A spreadsheet program may save another kind of line break, which is no edit.
    text = re.sub(r'\r\n?|\n\r', '\n', text)
    if len(text) <= _MAX_LENGTH:
        return text
    digest = hashlib.sha256(text.encode(errors='surrogatepass')).hexdigest()
    return f'{text[:_KEPT_LENGTH]}... ({digest[:16]})'
