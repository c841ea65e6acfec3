"""Replays the commands in docs/billing.md."""

import csv
import json
import os
import pathlib
import re
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

PAGE = (REPOSITORY / 'docs' / 'billing.md').read_text()
# A line, with the text that it takes up to EOF.
COMMAND = re.compile(r'^.*<<EOF\n(?s:.*?)^EOF$|^.+$', re.M)


def cells(table):
    lines = re.findall(r'^\|(.*)\|$', table, re.M)
    return [[cell.strip() for cell in line.split('|')] for line in lines]


def test_from_a_required_tag_to_a_bill(cloud, project, tmp_path):
    project.create_server(name='legacy')
    environment = project.colleague('manager').environment | {
        'PATH': f'{pathlib.Path(sys.executable).parent}:/usr/bin:/bin',
        'PYTHONPATH': os.environ.get('PYTHONPATH', ''),
        'HOME': str(tmp_path),
        'IMAGE': cloud.image,
        'FLAVOR': cloud.flavor,
    }
    outputs = []
    for command in COMMAND.findall(''.join(re.findall('```sh\n(.*?)```', PAGE, re.S))):
        result = subprocess.run(
            ['sh', '-c', command],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == ('# exits with 1' in command), result.stderr
        outputs.append(result.stdout + result.stderr)
    _, _, refused, _, found, *_, printed, _, _ = outputs
    assert "requires the tag 'team'" in refused
    assert 'legacy' in found

    (shown,) = re.findall('```text\n(.*?)```', PAGE, re.S)
    assert cells(printed)[0] == cells(shown)[0]
    assert {row[0] for row in cells(printed)} == {row[0] for row in cells(shown)}
    assert re.search(r'% #+ +\|\n', printed)
    assert re.search(r'^From \S+-01 00:00 to .* UTC\. Total: 0\.00 EUR$', printed, re.M)

    with (tmp_path / 'so-far.csv').open() as file:
        red, blue = csv.DictReader(file)
    assert (red['Value'], blue['Value']) == ('red', 'blue')
    assert float(red['Share']) + float(blue['Share']) == pytest.approx(1, abs=1e-5)
    flavor = project.sdk.compute.get_flavor(cloud.flavor)
    hourly = (
        0.005 + 0.02 * flavor.vcpus + 0.004 * flavor.ram / 1024 + 1e-4 * flavor.disk
    )
    cost = float(red['Instance Hours']) * hourly
    assert 0 < float(red['Cost']) == pytest.approx(cost, abs=1e-6)
    assert json.loads((tmp_path / 'bill.json').read_text()) == []
