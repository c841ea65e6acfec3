"""Tags as a CSV file: a row for each resource, and a column for each key."""

import collections
import contextlib
import csv
import itertools
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, NoReturn

from nova_tags.client import api, cells, documents, type_names
from nova_tags.model import errors, ids

MAX_BYTES = 32 << 20
MAX_ROWS = 100_000
# Rows times columns.
MAX_CELLS = 3_000_000
# As many as Excel has.
MAX_COLUMNS = 16_384
# A cell can hold line breaks and delimiters, so a file has more of them than it needs.
_MAX_LINES, _MAX_DELIMITERS = 5 * MAX_ROWS, 2 * MAX_CELLS
_MAX_HEADER_TRIALS = 100

_TYPE, _ID, _NAME, _PROJECT = 'resource_type', 'resource_id', 'name', 'project_id'
_TAG = 'tag:'
_DELIMITERS = ',;\t'
_MAX_PROBLEMS_SHOWN = 50


class Row(NamedTuple):
    line: int
    resource_type: str | None
    resource_id: str | None
    name: str | None
    # By key; None is no tag.
    tags: dict[str, str | None]
    # The keys whose cells the line ends before.
    cut_off: list[str]


class Sheet(NamedTuple):
    rows: list[Row]
    warnings: list[str]


class BadRows(errors.InvalidInput):
    def __init__(self, problems: Iterable[tuple[int, str]]) -> None:
        # Each is a line's number, and what is wrong there.
        self.problems = sorted(problems)
        lines = [f'Line {line}: {problem}' for line, problem in self.problems]
        if (more := len(lines) - _MAX_PROBLEMS_SHOWN) > 0:
            lines[_MAX_PROBLEMS_SHOWN:] = [f'And {more} more.']
        super().__init__('\n'.join([*lines, 'Nothing was changed.']))


def write(resources: Sequence[api.Resource], more_keys: Iterable[str] = ()) -> bytes:
    """Return the file. ``more_keys`` get a column even if nothing has them."""
    keys = sorted({key for each in resources for key in each.tags}.union(more_keys))
    owners = [_PROJECT] if any(each.project_id for each in resources) else []
    table = [[_TYPE, _ID, _NAME, *owners, *map(_heading, keys)]]
    table += (
        [
            each.resource_type,
            each.resource_id,
            cells.write(each.name or None),
            *(cells.write(each.project_id) for _ in owners),
            *(cells.write(each.tags.get(key)) for key in keys),
        ]
        for each in resources
    )
    text = ''.join(','.join(map(_field, row)) + '\r\n' for row in table)
    # Excel takes a file with no BOM to be in the local code page.
    return text.encode('utf-8-sig')


def read(content: bytes) -> Sheet:
    records = _table(_lines(content))
    header_line, header = next(records)
    if len(header) > MAX_COLUMNS:
        _refuse_size(f'{MAX_COLUMNS:,} columns')
    columns = [_column(cell) for cell in header]
    problems = [
        (header_line, f'There are {count} columns {errors.quoted(name)}.')
        for name, count in collections.Counter(columns).items()
        if name and count > 1
    ]
    keys = {name: name[len(_TAG) :] for name in columns if name.startswith(_TAG)}
    ignored = [
        cell
        for cell, name in zip(header, columns, strict=True)
        if name and name not in (_TYPE, _ID, _NAME, _PROJECT, *keys)
    ]
    if ignored and not keys:
        problems.append((header_line, f'No column is named {_TAG}KEY.'))
    rows: list[Row] = []
    for line, record in records:
        if record == header:
            continue
        if len(rows) == MAX_ROWS:
            _refuse_size(f'{MAX_ROWS:,} rows')
        if (len(rows) + 1) * len(header) > MAX_CELLS:
            _refuse_size(f'{MAX_CELLS:,} cells')
        # Most values repeat down their column, and then share their memory.
        texts = [text and sys.intern(text) for text in map(cells.read, record)]
        named = {name: text for name, text in zip(columns, texts, strict=False) if name}
        if _count(texts) > _count(named.values()):
            problems.append((line, 'A cell is in a column that has no heading.'))
        kind = named.get(_TYPE)
        rows.append(
            Row(
                line,
                kind and type_names.one(kind),
                named.get(_ID),
                named.get(_NAME),
                {key: named.get(name) for name, key in keys.items()},
                [key for name, key in keys.items() if name not in named],
            )
        )
    if problems:
        raise BadRows(problems)
    warnings = [
        f'The column {errors.quoted(cell)} is ignored. '
        f'For a tag, name it {errors.quoted(_TAG + cell.strip())}.'
        for cell in ignored
    ]
    return Sheet(rows, warnings)


def _field(cell: str) -> str:
    # The csv module quotes for one delimiter, but LibreOffice splits at all three.
    if re.search(f'[{_DELIMITERS}"\r\n]', cell):
        return '"{}"'.format(cell.replace('"', '""'))
    return cell


def _heading(key: str) -> str:
    return _TAG + key if key == key.strip() else cells.quote(_TAG + key)


def _count(texts: Iterable[str | None]) -> int:
    return sum(text is not None for text in texts)


def _column(cell: str) -> str:
    text = cells.read(cell) or ''
    if text.lower().startswith(_TAG):
        key = text[len(_TAG) :]
        # "tag: env" is a way to type "tag:env", unless it is quoted.
        return _TAG + (key if text != cell.strip() else key.lstrip())
    return re.sub('[ -]', '_', text.lower())


def _refuse_size(limit: str) -> NoReturn:
    raise errors.InvalidInput(
        f'The file has more than {limit}. Split it, or export less with --type or '
        f'--match-tag. Nothing was changed.'
    )


def _lines(content: bytes) -> list[str]:
    """Refuse a file that is too large before its parts take any memory."""
    if len(content) > MAX_BYTES:
        _refuse_size(f'{MAX_BYTES >> 20} MiB')
    if max(content.count(b'\n'), content.count(b'\r')) > _MAX_LINES:
        _refuse_size(f'{MAX_ROWS:,} rows')
    if max(map(content.count, _DELIMITERS.encode())) > _MAX_DELIMITERS:
        _refuse_size(f'{MAX_CELLS:,} cells')
    return list(map(documents.text_of, content.splitlines(keepends=True)))


def _table(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """Return the header and what follows, split by the delimiter that it has."""
    likely = (n for n, line in enumerate(lines) if re.search('(?i)resource.id', line))
    for skipped in itertools.islice(likely, _MAX_HEADER_TRIALS):
        for delimiter in _DELIMITERS:
            with contextlib.suppress(csv.Error):
                first = next(csv.reader([lines[skipped]], delimiter=delimiter))
                if len(first) > 1 and _ID in map(_column, first[:MAX_COLUMNS]):
                    _check_title(lines[:skipped], delimiter)
                    return _records(lines[skipped:], delimiter, skipped)
    raise errors.InvalidInput(
        f'The file has no header line with the columns {_ID} and {_TAG}KEY. '
        'Start from an export.'
    )


def _check_title(lines: Sequence[str], delimiter: str) -> None:
    """Sorting a whole sheet moves its header down among the rows."""
    if strays := [
        (line, 'It is above the header. Move the header to the top.')
        for line, record in enumerate(csv.reader(lines, delimiter=delimiter), 1)
        if len(record) > 1 and any(ids.parse(cell.strip()) for cell in record)
    ]:
        raise BadRows(strays)


def _records(
    lines: Sequence[str], delimiter: str, skipped: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for record in reader:
            if any(cell.strip() for cell in record):
                yield line, record
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        problem = f'Its quotes do not pair up ({error}).'
        if 'field limit' in str(error):
            problem = (
                f'A cell has more than {csv.field_size_limit():,} characters, or lacks '
                f'its closing quote.'
            )
        raise BadRows([(line, problem)]) from None
