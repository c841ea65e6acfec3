"""The CSV files of usage and bills, which the command line and Horizon both save."""

import csv
import io
import tempfile
from collections.abc import Iterable, Mapping, Sequence

import webob
from webob import static

from nova_tags.client import cells
from nova_tags.model import meters, money, statements, times
from nova_tags.model.ledger import Span
from nova_tags.model.statements import Grouping, Line, Statement

_PROJECT_COLUMNS = ['project_id', 'project_name']
_COLUMNS_OF = {
    Grouping.VALUE: [],
    Grouping.PROJECT: _PROJECT_COLUMNS,
    Grouping.RESOURCE: [
        *_PROJECT_COLUMNS,
        'resource_type',
        'resource_id',
        'resource_name',
    ],
}
_QUANTITY_UNIT = money.CENT**3


def statement_file(
    stem: str, statement: Statement, grouping: Grouping
) -> webob.Response:
    lines = statement.lines
    if grouping is Grouping.VALUE:
        lines = statements.across_projects(lines)
    columns = ['value', 'is_tagged', *meters.METERS, *_COLUMNS_OF[grouping]]
    if statement.currency is not None:
        columns += ['cost', 'currency']
    shared = {
        'key': cells.escape_formula(statement.key or ''),
        'currency': cells.escape_formula(statement.currency or ''),
        'start': times.text(statement.span.start),
        'end': times.text(statement.span.end),
    }
    rows = (shared | _row(line) for line in lines)
    name = file_name(f'{stem}-by-{grouping}', statement.span)
    # Excel needs the byte order mark.
    return csv_answer(name, [*columns, 'key', 'start', 'end'], rows, 'utf-8-sig')


def file_name(stem: str, span: Span) -> str:
    return f'{stem}-{span.start.date()}-to-{span.end.date()}.csv'


def csv_answer(
    name: str,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, object]],
    encoding: str,
) -> webob.Response:
    """Write the whole file first, so that a failure cannot pass for a short file."""
    file = tempfile.TemporaryFile()  # noqa: SIM115  The answer closes it.
    text = io.TextIOWrapper(file, encoding, errors='backslashreplace', newline='')
    writer = csv.DictWriter(text, columns, extrasaction='ignore')
    writer.writeheader()
    writer.writerows(rows)
    text.detach()
    length = file.tell()
    file.seek(0)
    return webob.Response(
        app_iter=static.FileIter(file),
        content_type='text/csv',
        charset='utf-8',
        content_length=length,
        content_disposition=f'attachment; filename="{name}"',
    )


def _row(line: Line) -> dict[str, object]:
    texts = {
        'value': line.value,
        'project_id': line.project_id,
        'project_name': line.project_name,
        'resource_type': line.subject.resource_type,
        'resource_id': line.subject.resource_id,
        'resource_name': line.subject.name,
    }
    row: dict[str, object] = {
        column: cells.escape_formula(text or '') for column, text in texts.items()
    }
    for name in meters.METERS:
        quantity = line.quantities.get(name, money.ZERO)
        row[name] = money.text(money.rounded(quantity, _QUANTITY_UNIT))
    is_tagged = 'no' if line.value is None else 'yes'
    return row | {'is_tagged': is_tagged, 'cost': money.text(line.cost)}
