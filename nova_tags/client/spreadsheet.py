"""Tags as a CSV file or a workbook: a row for each resource, a column for each key."""

import collections
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from nova_tags.client import (
    api,
    baseline,
    cells,
    csv_records,
    exceptions,
    records,
    sheet_limits,
    type_names,
    workbook,
)
from nova_tags.model import compliance, errors, rules
from nova_tags.model.policies import Policy
from nova_tags.model.variables import Variables

_TYPE, _ID, _NAME, _PROJECT = 'resource_type', 'resource_id', 'name', 'project_id'
_BASELINE = 'baseline'
_TAG = 'tag:'
# How a ZIP archive starts, and how Excel's old and encrypted files do.
_ZIP, _OLD_EXCEL = b'PK\x03\x04', b'\xd0\xcf\x11\xe0'


class Row(NamedTuple):
    line: int
    resource_type: str | None
    resource_id: str | None
    name: str | None
    # By key; None is an empty cell.
    tags: dict[str, str | None]
    # The keys whose cells the line ends before.
    cut_off: list[str]
    # The text of its cell for the baseline.
    baseline: str | None


class Sheet(NamedTuple):
    rows: list[Row]
    warnings: list[str]


def write(
    resources: Sequence[records.Resource], more_keys: Iterable[str] = ()
) -> bytes:
    """Return a CSV file. ``more_keys`` get a column even if nothing has them."""
    return csv_records.write(
        _table(resources, _keys(resources, more_keys), for_workbook=False)
    )


def write_workbook(
    client: api.Client,
    resources: Sequence[records.Resource],
    more_keys: Iterable[str] = (),
) -> bytes:
    """Return an .xlsx file, which also has the keys and values that policies name."""
    groups = list(_rows_by_policies(client, resources))
    named = {key for policy_set, _, _ in groups for key in policy_set.keys}
    keys = _keys(resources, {*more_keys, *named})
    table = _table(resources, keys, for_workbook=True)
    drop_downs = []
    for policy_set, first_row, last_row in groups:
        for key in policy_set.keys:
            if values := tuple(
                map(cells.write_as_text, policy_set.allowed_values(key))
            ):
                column = table[0].index(_heading(key))
                drop_downs.append(
                    workbook.DropDown(column, first_row, last_row, values)
                )
    return workbook.write(table, drop_downs, hidden_column=table[0].index(_BASELINE))


def automatic_keys(resources: Iterable[records.Resource]) -> set[str]:
    """Return the keys that get a column only if they are among ``more_keys``."""
    keys = {key for resource in resources for key in resource.tags}
    return set(filter(rules.is_reserved, keys))


def _keys(resources: Sequence[records.Resource], more_keys: Iterable[str]) -> list[str]:
    used = {key for resource in resources for key in resource.tags}
    return sorted((used - automatic_keys(resources)).union(more_keys))


def _table(
    resources: Sequence[records.Resource],
    keys: Collection[str],
    for_workbook: bool,
) -> list[list[str]]:
    cell = cells.write_as_text if for_workbook else cells.write
    has_projects = any(resource.project_id for resource in resources)
    header = [_TYPE, _ID, _NAME, _PROJECT] if has_projects else [_TYPE, _ID, _NAME]
    table = [[*header, *map(_heading, keys), _BASELINE]]
    for resource in resources:
        # XML cannot hold every character that a name can.
        name = resource.name or ''
        name = rules.UNSTORABLE.sub('?', name) if for_workbook else name
        row = [resource.resource_type, resource.resource_id, cell(name or None)]
        if has_projects:
            row.append(cell(resource.project_id))
        tags = {key: resource.tags[key] for key in keys if key in resource.tags}
        row += [cell(tags.get(key)) for key in keys]
        table.append([*row, baseline.encode(resource.resource_id, tags, for_workbook)])
    return table


def _rows_by_policies(
    client: api.Client, resources: Sequence[records.Resource]
) -> Iterator[tuple[compliance.PolicySet, int, int]]:
    """Yield the policies of each run of like resources, and its first and last row."""
    policies = [Policy.from_view(view) for view in client.policies()]
    runs = itertools.groupby(
        resources, lambda resource: (resource.project_id, resource.resource_type)
    )
    own_project, last_row = client.info()['project_id'], 0
    for (project_id, type_name), run in runs:
        policy_set = compliance.PolicySet(
            policies, project_id or own_project, type_name, Variables()
        )
        first_row, last_row = last_row + 1, last_row + len(list(run))
        yield policy_set, first_row, last_row


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def _records(content: bytes) -> Iterator[sheet_limits.Record]:
    if len(content) > sheet_limits.MAX_BYTES:
        sheet_limits.refuse(f'{sheet_limits.MAX_BYTES >> 20} MiB')
    file_format = workbook if is_workbook(content) else csv_records
    return sheet_limits.within_limits(file_format.read(content, _is_header))


def read(content: bytes) -> Sheet:
    lines = _records(content)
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
        if name and name not in (_TYPE, _ID, _NAME, _PROJECT, _BASELINE, *keys)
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
        if _ID not in columns and (
            found := baseline.decode(named.get(_BASELINE) or '')
        ):
            named[_ID] = found.resource_id
        type_name = named.get(_TYPE)
        rows.append(
            Row(
                line,
                type_name and type_names.resolve(type_name),
                named.get(_ID),
                named.get(_NAME),
                {key: named.get(name) for name, key in keys.items()},
                [key for name, key in keys.items() if name not in named],
                named.get(_BASELINE),
            )
        )
    if problems:
        raise sheet_limits.BadRows(problems)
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
    return len(record) > 1 and not {_ID, _BASELINE}.isdisjoint(map(_column, record))
