"""What a spreadsheet of either format may hold, so that reading it is bounded."""

from collections.abc import Iterable, Iterator
from typing import NoReturn

from nova_tags.client import exceptions
from nova_tags.model import ids

MAX_BYTES = 32 << 20
MAX_ROWS = 100_000
# As many as Excel has.
MAX_COLUMNS = 16_384
# Rows times columns, and those of them that are not empty.
MAX_CELLS, MAX_FILLED_CELLS = 3_000_000, 1_200_000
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


def within_limits(records: Iterable[Record]) -> Iterator[Record]:
    columns = filled = 0
    for rows, (line, record) in enumerate(records):
        columns = columns or len(record)
        filled += len(record) - record.count('')
        if columns > MAX_COLUMNS:
            refuse(f'{MAX_COLUMNS:,} columns')
        if rows > MAX_ROWS:
            refuse(f'{MAX_ROWS:,} rows')
        if rows * columns > MAX_CELLS:
            refuse(f'{MAX_CELLS:,} cells')
        if filled > MAX_FILLED_CELLS:
            refuse(f'{MAX_FILLED_CELLS:,} cells that are not empty')
        yield line, record


def refuse_rows_above_header(title: Iterable[Record]) -> None:
    """Sorting a whole sheet moves its header down among the rows."""
    strays = [
        (line, 'It is above the header. Move the header to the top.')
        for line, record in title
        if len(record) > 1 and any(ids.parse(cell.strip()) for cell in record)
    ]
    if strays:
        raise BadRows(strays)


def refuse(limit: str) -> NoReturn:
    raise exceptions.InvalidInput(
        f'The file passes the limit of {limit}. Split it, or export less with --type '
        f'or --match-tag. Nothing was changed.'
    )
