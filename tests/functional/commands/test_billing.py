"""Replays the commands in docs/billing.md."""

import csv
import json
import re

import pytest

from tests.support import REPOSITORY, guides

PAGE = (REPOSITORY / 'docs' / 'billing.md').read_text()


def cells(table):
    lines = re.findall(r'^\|(.*)\|$', table, re.M)
    return [[cell.strip() for cell in line.split('|')] for line in lines]


def test_from_a_required_tag_to_a_bill(cloud, project, tmp_path):
    project.create_server(name='legacy')
    manager = project.colleague('manager')
    outputs = guides.replay(
        PAGE, manager, tmp_path, IMAGE=cloud.image, FLAVOR=cloud.flavor
    )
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
