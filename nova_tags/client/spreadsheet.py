"""Tags as a CSV file: a row for each resource, and a column for each key."""

import collections
import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from nova_tags.client import cells, csv_records, exceptions, records, type_names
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


def write(
    resources: Sequence[records.Resource], more_keys: Iterable[str] = ()
) -> bytes:
    """Return the file. ``more_keys`` get a column even if nothing has them."""
    used_keys = {key for resource in resources for key in resource.tags}
    keys = sorted(used_keys.union(more_keys))
    has_projects = any(resource.project_id for resource in resources)
    header = [_TYPE, _ID, _NAME, _PROJECT] if has_projects else [_TYPE, _ID, _NAME]
    file = io.StringIO()
    # LibreOffice splits a cell that has no quotes at semicolons and tabs too.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(header + [_heading(key) for key in keys])
    for resource in resources:
        row = [resource.resource_type, resource.resource_id]
        row.append(cells.write(resource.name or None))
        if has_projects:
            row.append(cells.write(resource.project_id))
        writer.writerow(row + [cells.write(resource.tags.get(key)) for key in keys])
    # Excel takes a file with no BOM to be in the local code page.
    return file.getvalue().encode('utf-8-sig')


def read(content: bytes) -> Sheet:
    lines = csv_records.read(content, is_header=_is_header)
    header_line, header = next(lines, (0, []))
    if not header:
        raise exceptions.InvalidInput(
            f'The file has no header line with the columns {_ID} and {_TAG}KEY. '
            'Start from an export.'
        )
    columns = [_column(cell) for cell in header]
    problems = [
        (header_line, f'There are {count} columns {errors.quoted(name)}.')
        for name, count in collections.Counter(columns).items()
        if name and count > 1
    ]
    keys = {name: name.removeprefix(_TAG) for name in columns if name.startswith(_TAG)}
    ignored = [
        cell
        for cell, name in zip(header, columns, strict=True)
        if name and name not in (_TYPE, _ID, _NAME, _PROJECT, *keys)
    ]
    if ignored and not keys:
        problems.append((header_line, f'No column is named {_TAG}KEY.'))
    rows: list[Row] = []
    for line, record in lines:
        if record == header:
            continue
        texts = [cells.read(cell) for cell in record]
        named = {name: text for name, text in zip(columns, texts, strict=False) if name}
        if _count_filled(texts) > _count_filled(named.values()):
            problems.append((line, 'A cell is in a column that has no heading.'))
        type_name = named.get(_TYPE)
        rows.append(
            Row(
                line,
                type_name and type_names.resolve(type_name),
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


def _heading(key: str) -> str:
    return _TAG + key if key == key.strip() else cells.quote(_TAG + key)


def _count_filled(texts: Iterable[str | None]) -> int:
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
