"""Tags as a CSV file: a row for each resource, and a column for each key."""

import collections
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nova_tags.client import api, cells, csv_records, type_names
from nova_tags.model import errors

_TYPE, _ID, _NAME, _PROJECT = 'resource_type', 'resource_id', 'name', 'project_id'
_TAG = 'tag:'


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
    records = csv_records.read(content, is_header=_is_header)
    header_line, header = next(records, (0, []))
    if not header:
        raise errors.InvalidInput(
            f'The file has no header line with the columns {_ID} and {_TAG}KEY. '
            'Start from an export.'
        )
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
        texts = [cells.read(cell) for cell in record]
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
        raise csv_records.BadRows(problems)
    warnings = [
        f'The column {errors.quoted(cell)} is ignored. '
        f'For a tag, name it {errors.quoted(_TAG + cell.strip())}.'
        for cell in ignored
    ]
    return Sheet(rows, warnings)


def _field(cell: str) -> str:
    # The csv module quotes for one delimiter, but LibreOffice splits at all three.
    if re.search(f'[{csv_records.DELIMITERS}"\r\n]', cell):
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


def _is_header(record: Sequence[str]) -> bool:
    return len(record) > 1 and _ID in map(_column, record)
