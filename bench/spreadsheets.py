"""An export of 10,000 resources, and an import with another edit in each row."""

import pathlib
import tempfile
import time

from bench import timing
from bench.fleet import Fleet
from tests.support import sheets

ROWS = 10_000


def run(cloud):
    fleet = Fleet(cloud)
    fleet.grow_to(ROWS)
    timing.header('Spreadsheet', 'Import', 'Export', 'Ratio', 'Target')
    for suffix in ('csv', 'xlsx'):
        with tempfile.TemporaryDirectory() as directory:
            path = pathlib.Path(directory, f'tags.{suffix}')
            exporting = _seconds(fleet.user, 'export', path, '--type', 'server')
            rows = sheets.read(path)
            edits = [{'tag:key0': f'{suffix}-{row["resource_id"]}'} for row in rows]
            sheets.write(
                path, [row | edit for row, edit in zip(rows, edits, strict=True)]
            )
            importing = _seconds(fleet.user, 'import', path)
        edited = fleet.user.tags.list(key='key0', value=f'{suffix}-*')
        assert len(list(edited)) == len(rows) == ROWS
        timing.row(
            f'{ROWS:,} servers, each with its own edit, as .{suffix}',
            f'{importing:.1f} s',
            f'{exporting:.1f} s',
            f'{importing / exporting:.2f}',
            5,
        )


def _seconds(user, *arguments):
    started = time.monotonic()
    user.openstack('ec2', 'tag', *arguments)
    return time.monotonic() - started
