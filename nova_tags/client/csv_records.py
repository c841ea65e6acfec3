"""The records of a CSV file from its header on, within limits that bound memory."""

import contextlib
import csv
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NoReturn

from nova_tags.client import documents, exceptions
from nova_tags.model import ids

_DELIMITERS = ',;\t'

MAX_BYTES = 32 << 20
MAX_ROW_BYTES = 1 << 20
MAX_ROWS = 100_000
# As many as Excel has.
MAX_COLUMNS = 16_384
# Rows times columns, and those of them that are not empty.
MAX_CELLS, MAX_FILLED_CELLS = 3_000_000, 1_200_000
# A cell can hold line breaks, and rows can be empty.
_MAX_LINES = 5 * MAX_ROWS

_LIKELY_HEADER = re.compile(rb'resource.id', re.IGNORECASE)
_MAX_HEADER_TRIALS = 10
_MAX_PROBLEMS_SHOWN = 50

# A record's first line, counted from 1, and its cells.
Record = tuple[int, list[str]]


class BadRows(exceptions.InvalidInput):
    def __init__(self, problems: Iterable[tuple[int, str]]) -> None:
        # Each is a line's number, and what is wrong there.
        self.problems = sorted(problems)
        lines = [f'Line {line}: {problem}' for line, problem in self.problems]
        if (more := len(lines) - _MAX_PROBLEMS_SHOWN) > 0:
            lines[_MAX_PROBLEMS_SHOWN:] = [f'And {more} more.']
        super().__init__('\n'.join([*lines, 'Nothing was changed.']))


def read(content: bytes, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """Yield the header and what follows, split by the delimiter that it has."""
    lines = _lines(content)
    likely = (index for index, line in enumerate(lines) if _LIKELY_HEADER.search(line))
    for skipped in itertools.islice(likely, _MAX_HEADER_TRIALS):
        for delimiter in _DELIMITERS:
            if is_header(_split(lines[skipped], delimiter)):
                _check_title(lines[:skipped], delimiter)
                yield from _within_limits(_records(lines[skipped:], delimiter, skipped))
                return
    # A file in another encoding has no header either, and that is the real cause.
    for line in lines:
        documents.text_of(line)


def _lines(content: bytes) -> list[bytes]:
    if len(content) > MAX_BYTES:
        _refuse(f'{MAX_BYTES >> 20} MiB')
    if max(content.count(b'\n'), content.count(b'\r')) > _MAX_LINES:
        _refuse(f'{MAX_ROWS:,} rows')
    lines = content.splitlines(keepends=True)
    _check_row_size(max(map(len, lines), default=0))
    return lines


def _split(line: bytes, delimiter: str) -> list[str]:
    with contextlib.suppress(csv.Error):
        return next(csv.reader([documents.text_of(line)], delimiter=delimiter))
    return []


def _check_title(lines: Sequence[bytes], delimiter: str) -> None:
    """Sorting a whole sheet moves its header down among the rows."""
    strays = []
    for number, line in enumerate(lines, 1):
        record = _split(line, delimiter)
        if len(record) > 1 and any(ids.parse(cell.strip()) for cell in record):
            strays.append(
                (number, 'It is above the header. Move the header to the top.')
            )
    if strays:
        raise BadRows(strays)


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


def _within_limits(records: Iterable[Record]) -> Iterator[Record]:
    columns = filled = 0
    for rows, (line, record) in enumerate(records):
        columns = columns or len(record)
        filled += len(record) - record.count('')
        if columns > MAX_COLUMNS:
            _refuse(f'{MAX_COLUMNS:,} columns')
        if rows > MAX_ROWS:
            _refuse(f'{MAX_ROWS:,} rows')
        if rows * columns > MAX_CELLS:
            _refuse(f'{MAX_CELLS:,} cells')
        if filled > MAX_FILLED_CELLS:
            _refuse(f'{MAX_FILLED_CELLS:,} cells that are not empty')
        yield line, record


def _check_row_size(size: int) -> None:
    if size > MAX_ROW_BYTES:
        _refuse(f'a row of {MAX_ROW_BYTES >> 20} MiB')


def _refuse(limit: str) -> NoReturn:
    raise exceptions.InvalidInput(
        f'The file passes the limit of {limit}. Split it, or export less with --type '
        f'or --match-tag. Nothing was changed.'
    )
