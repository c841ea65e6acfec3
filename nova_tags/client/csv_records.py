"""The records of a CSV file, from its header on."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from nova_tags.client import documents, sheet_limits
from nova_tags.client.sheet_limits import MAX_ROWS, BadRows, Record

_DELIMITERS = ',;\t'

MAX_ROW_BYTES = 1 << 20
# A cell can hold line breaks, and rows can be empty.
_MAX_LINES = 5 * MAX_ROWS

_LIKELY_HEADER = re.compile(rb'resource.id|baseline', re.IGNORECASE)
_MAX_HEADER_TRIALS = 10


def write(table: Iterable[Sequence[str]]) -> bytes:
    file = io.StringIO()
    # LibreOffice splits a cell that has no quotes at semicolons and tabs too.
    csv.writer(file, quoting=csv.QUOTE_ALL).writerows(table)
    # Excel takes a file with no BOM to be in the local code page.
    return file.getvalue().encode('utf-8-sig')


def read(content: bytes, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """Yield the header and what follows, split by the delimiter that it has."""
    lines = _lines(content)
    likely = (index for index, line in enumerate(lines) if _LIKELY_HEADER.search(line))
    for skipped in itertools.islice(likely, _MAX_HEADER_TRIALS):
        for delimiter in _DELIMITERS:
            if is_header(_split(lines[skipped], delimiter)):
                title = (_split(line, delimiter) for line in lines[:skipped])
                sheet_limits.refuse_rows_above_header(enumerate(title, 1))
                yield from _records(lines[skipped:], delimiter, skipped)
                return
    # A file in another encoding has no header either, and that is the real cause.
    for line in lines:
        documents.text_of(line)


def _lines(content: bytes) -> list[bytes]:
    if max(content.count(b'\n'), content.count(b'\r')) > _MAX_LINES:
        sheet_limits.refuse(f'{MAX_ROWS:,} rows')
    lines = content.splitlines(keepends=True)
    _check_row_size(max(map(len, lines), default=0))
    return lines


def _split(line: bytes, delimiter: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        return next(csv.reader([documents.text_of(line)], delimiter=delimiter))
    return []


def _records(lines: Sequence[bytes], delimiter: str, skipped: int) -> Iterator[Record]:
    row_size = 0

    def decoded() -> Iterator[str]:
        nonlocal row_size
        for raw_line in lines:
            starts_row = row_size == 0
            row_size += len(raw_line)
            _check_row_size(row_size)
            yield documents.text_of(raw_line, may_have_bom=starts_row)

    reader = csv.reader(
        decoded(), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = skipped + 1
    try:
        for record in reader:
            if any(cell.strip() for cell in record):
                yield line, record
            line, row_size = skipped + reader.line_num + 1, 0
    except csv.Error as error:
        problem = f'Its quotes do not pair up ({error}).'
        if 'field limit' in str(error):
            problem = (
                f'A cell has more than {csv.field_size_limit():,} characters, or lacks '
                f'its closing quote.'
            )
        raise BadRows([(line, problem)]) from None


def _check_row_size(size: int) -> None:
    if size > MAX_ROW_BYTES:
        sheet_limits.refuse(f'a row of {MAX_ROW_BYTES >> 20} MiB')
