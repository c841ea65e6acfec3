"""The bulk commands and the jobs, each in a process of its own."""

import contextlib
import importlib.metadata
import os
import pathlib
import re
import shlex
import subprocess
import sys
import tempfile

from bench import timing
from bench.scale.case import WHOLE, Case
from nova_tags import jobs
from tests.support import sheets

# Each of these makes one request, or a few, which the routes' cases time.
_SINGLE_COMMANDS = {
    *('bill close', 'bill list', 'bill show', 'budget delete', 'budget list'),
    *('budget set', 'guest', 'policy delete', 'policy set', 'policy show'),
    *('copy', 'rates set', 'rates show', 'renew', 'show'),
}
_COMMANDS = {
    entry.name.removeprefix('ec2_tag_').replace('_', ' ')
    for entry in importlib.metadata.distribution('nova-tags').entry_points
    if entry.name.startswith('ec2_tag_')
}
ALL = {f'tag {name}' for name in _COMMANDS - _SINGLE_COMMANDS} | set(jobs.JOBS)


def _run(site, user, program, arguments, statuses=(0,)):
    """Return the peak memory."""
    command = [
        pathlib.Path(sys.executable).with_name(program),
        *shlex.split(arguments.format_map(site.values)),
    ]
    environment = user.environment | {
        'HOME': str(site.directory),
        'PYTHONPATH': os.environ.get('PYTHONPATH', ''),
    }
    with tempfile.TemporaryFile('w+') as output:
        process = subprocess.Popen(
            command, env=environment, stdout=output, stderr=output
        )
        peak = 0
        while process.poll() is None:
            peak = timing.peak_megabytes(process.pid) or peak
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
        output.seek(0)
        printed = output.read()
    assert process.returncode in statuses, printed[-300:]
    if undo := re.search(r'tag undo (req-[-0-9a-f]+)', printed):
        site.values['request'] = undo[1]
    return peak


def _command(line, statuses=(0,), prepare=lambda site: None):
    name = max((name for name in _COMMANDS if line.startswith(name)), key=len)

    def run(site, _):
        user = site.cloud.admin if '--all-projects' in line else site.user
        return _run(site, user, 'openstack', f'ec2 tag {line}', statuses)

    return Case(f'tag {name}', f'tag {line}', WHOLE, run, prepare)


def _job(line, label=''):
    def run(site, _):
        config_file = site.cloud.sandbox.config_file('nova')
        arguments = f'--config-file {config_file} {line}'
        return _run(site, site.cloud.admin, 'nova-tags-manage', arguments)

    return Case(line.split()[0], f'{line} {label}'.strip(), WHOLE, run)


def _edit_each_row(site):
    path = site.directory / 'tags.csv'
    sheets.write(path, [row | {'tag:k': site.new_value()} for row in sheets.read(path)])


# The usage and the bills need the ledger that this fills.
FIRST = _job('meter', '(its first run)')
_SELECTED = '--type server --match-tag env=test'
# These commands exit with 1 if they find something.
_FINDING = (0, 1)

COMMANDS = [
    _command('list --type server -f value'),
    _command('summary --type server'),
    _command('missing --key team --type server', _FINDING),
    _command('check --all-projects -f value', _FINDING),
    _command('check --type server --repair --dry-run', _FINDING),
    _command('policy list --all-projects'),
    _command('history --since {this_month} -f value'),
    _command('lifecycle'),
    _command('usage --key team'),
    _command('usage export {files}/usage.csv --key team --by resource'),
    _command('bill export {bill} {files}/bill.csv --key team --by resource'),
    _command('export {files}/all.csv --type server --all-projects'),
    _command('export {files}/tags.xlsx --type server'),
    _command('export {files}/tags.csv --type server'),
    _command('import {files}/tags.csv', prepare=_edit_each_row),
    _command('undo {request}'),
    _command(f'set --tag first=1 {_SELECTED}'),
    _command('rename --key first --to-key second --type server'),
    _command(f'unset --key second {_SELECTED}'),
    _command('inherit --key env --type volume --dry-run'),
]
JOBS = [
    _job('meter'),
    _job('budgets'),
    _job('adopt'),
    _job('inherit'),
    _job('expire'),
    _job('schedule'),
    _job('purge --dry-run'),
    _job('import-names --dry-run'),
    _job('import-metadata --key * --dry-run'),
    _job('import-ec2api --ec2api-config-file {files}/ec2api.conf --dry-run'),
    _job('trim-history --days 396'),
]
