"""The records of an Excel workbook, from its header on.

openpyxl is imported only where it is used. It is slow to load, and ``openstack`` loads
every plugin's modules for every command.
"""

import contextlib
import datetime
import io
import itertools
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from nova_tags.client import exceptions, sheet_limits
from nova_tags.client.sheet_limits import BadRows, Record

CONTENT_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet'
_MAX_UNPACKED_BYTES = 256 << 20
_MAX_TITLE_ROWS = 1000
_TEXT_FORMAT = '@'
# These are formatted as text too, for the columns that the user adds.
_SPARE_COLUMNS = 20
_LISTS_SHEET = 'Allowed values'


class DropDown(NamedTuple):
    # Counted from 0, with the header as the first row.
    column: int
    first_row: int
    last_row: int
    values: tuple[str, ...]


def write(
    table: Sequence[Sequence[str]], drop_downs: Iterable[DropDown], hidden_column: int
) -> bytes:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet('Tags')
    header, *rows = table
    for index in range(len(header) + _SPARE_COLUMNS):
        column = sheet.column_dimensions[_letter(index)]
        column.number_format = _TEXT_FORMAT
        column.hidden = index == hidden_column
        lengths = (len(row[index]) for row in table if index < len(row))
        column.width = min(max(lengths, default=0), 40) + 8
    sheet.freeze_panes = 'A2'
    sheet.auto_filter.ref = f'A1:{_letter(len(header) - 1)}{len(table)}'
    _add_drop_downs(book, sheet, drop_downs)
    headings = _text_cells(sheet, header)
    for heading in filter(None, headings):
        heading.font = openpyxl.styles.Font(bold=True)
    sheet.append(headings)
    for row in rows:
        sheet.append(_text_cells(sheet, row))
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _add_drop_downs(book: Any, sheet: Any, drop_downs: Iterable[DropDown]) -> None:
    """The values are on a sheet of their own, as a list in place holds 255 bytes."""
    from openpyxl.worksheet.datavalidation import DataValidation

    lists = book.create_sheet(_LISTS_SHEET)
    lists.sheet_state = 'hidden'
    validations: dict[tuple[str, ...], Any] = {}
    listed = 0
    for column, first_row, last_row, values in drop_downs:
        if values not in validations:
            source = f"'{_LISTS_SHEET}'!$A${listed + 1}:$A${listed + len(values)}"
            # Other values can be typed, since a policy may allow them by a wildcard.
            validations[values] = DataValidation('list', source, allow_blank=True)
            sheet.data_validations.append(validations[values])
            for value in values:
                lists.append(_text_cells(lists, [value]))
            listed += len(values)
        letter = _letter(column)
        validations[values].add(f'{letter}{first_row + 1}:{letter}{last_row + 1}')


def _text_cells(sheet: Any, texts: Iterable[str]) -> list[Any]:
    from openpyxl.cell import WriteOnlyCell

    cells: list[Any] = []
    for text in texts:
        if not text:
            cells.append(None)
            continue
        # The format reads _x0041_ as the character U+0041.
        cell = WriteOnlyCell(sheet, re.sub('_(?=x[0-9A-Fa-f]{4}_)', '_x005F_', text))
        # Or openpyxl would store text that starts with "=" as a formula.
        cell.data_type, cell.number_format = 's', _TEXT_FORMAT
        cells.append(cell)
    return cells


def _letter(index: int) -> str:
    from openpyxl import utils

    return utils.get_column_letter(index + 1)


class _NotText(Exception):
    """A cell holds something whose text depends on the program that shows it."""


def read(content: bytes, is_header: Callable[[list[str]], bool]) -> Iterator[Record]:
    """Yield the header and what follows, from the one sheet that has a header."""
    with _refuse_if_damaged():
        book = _open(content, formulas=True)
        headers = {sheet.title: _header_line(sheet, is_header) for sheet in book}
        titles = [title for title, line in headers.items() if line]
        if len(titles) > 1:
            raise exceptions.InvalidInput(
                f'Several sheets have a header: {", ".join(titles)}. Keep one of them.'
            )
        for title in titles:
            yield from _records(content, book[title], headers[title])


@contextlib.contextmanager
def _refuse_if_damaged() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # They are about features that openpyxl would lose in saving.
            warnings.simplefilter('ignore')
            yield
    except exceptions.InvalidInput:
        raise
    # openpyxl has no exception of its own for a file that is not what it expects.
    except Exception as error:
        raise exceptions.InvalidInput(
            'The file cannot be read as an Excel workbook. Save it as .xlsx or as CSV.'
        ) from error


def _open(content: bytes, formulas: bool) -> Any:
    import openpyxl

    parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
    if sum(part.file_size for part in parts) > _MAX_UNPACKED_BYTES:
        sheet_limits.refuse(f'{_MAX_UNPACKED_BYTES >> 20} MiB when unpacked')
    return openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=not formulas, keep_links=False
    )


def _rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    # The size that a file states can be wrong, which would cut rows off.
    sheet.reset_dimensions()
    count = 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells) or 1
        if count > 2 * sheet_limits.MAX_CELLS:
            sheet_limits.refuse(f'{sheet_limits.MAX_CELLS:,} cells')
        yield line, cells


def _header_line(sheet: Any, is_header: Callable[[list[str]], bool]) -> int:
    """Return 0 if the sheet has no header."""
    title: list[Record] = []
    for line, cells in itertools.islice(_rows(sheet), _MAX_TITLE_ROWS):
        record = [str(cell.value or '') for cell in cells]
        if is_header(record):
            sheet_limits.refuse_rows_above_header(title)
            return line
        title.append((line, record))
    return 0


def _records(content: bytes, sheet: Any, header_line: int) -> Iterator[Record]:
    # The same rows with their formulas' results. Most files never need them.
    results: Iterator[tuple[int, Sequence[Any]]] | None = None
    problems, width = [], 0
    for line, cells in itertools.islice(_rows(sheet), header_line - 1, None):
        formulas = {index for index, cell in enumerate(cells) if cell.data_type == 'f'}
        if formulas:
            results = results or _rows(_open(content, formulas=False)[sheet.title])
            cells = next(row for number, row in results if number == line)
        record = []
        for index, cell in enumerate(cells):
            try:
                record.append(_text_of(cell, is_formula=index in formulas))
            except _NotText as cause:
                problems.append((line, f'The cell {_letter(index)}{line} {cause}'))
                record.append('')
        while record and not record[-1]:
            record.pop()
        width = width or len(record)
        if any(text.strip() for text in record):
            # A workbook leaves out the empty cells at the end of a row.
            yield line, record + [''] * (width - len(record))
    if problems:
        raise BadRows(problems)


def _text_of(cell: Any, is_formula: bool) -> str:
    value = cell.value
    if cell.data_type == 'e':
        raise _NotText(f'shows the error {value}.')
    if value is None:
        if is_formula and cell.data_type == 'n':
            raise _NotText('has a formula with no result. Open the file, and save it.')
        return ''
    if isinstance(value, str):
        return value.replace('_x000D_', '\r').replace('_x005F_', '_')
    shown_as = cell.number_format.replace('\\', '').lower()
    if type(value) in (int, float) and shown_as in ('general', _TEXT_FORMAT):
        return f'{value:.15g}'
    if isinstance(value, datetime.datetime) and shown_as == 'yyyy-mm-dd':
        return value.date().isoformat()
    raise _NotText(
        f'is not text, and may show something other than {value}. Format the column '
        f'as text, and type the value again.'
    )
