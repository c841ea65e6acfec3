"""Past each limit, a file or an argument is refused in words that name the limit."""

import argparse

import pytest

from nova_tags.client import arguments, billing, dates, spreadsheet
from nova_tags.model import errors
from nova_tags.osc import policy_files

HEADER = b'resource_id,tag:k\n'


def columns(count):
    return b'resource_id' + b''.join(b',tag:%d' % n for n in range(count)) + b'\n'


ROW = b'a' + 99 * b',b' + b'\n'
ALIASES = b'a: &a ' + 50_000 * b'x' + b'\nb: [' + 50_000 * b'*a,' + b']'
CASES = {
    'large YAML': (policy_files.parse, lambda: 300_000 * b'#', '256 KiB'),
    'aliases in a policy': (policy_files.parse, lambda: ALIASES, 'aliases'),
    'aliases in rates': (billing.rates, lambda: ALIASES, 'aliases'),
    'large policy': (
        policy_files.parse,
        lambda: b'keys: ' + 70_000 * b'x',
        '65536 bytes',
    ),
    'large CSV': (spreadsheet.read, lambda: (33 << 20) * b'x', '32 MiB'),
    'lines': (spreadsheet.read, lambda: 600_000 * b'\r', '100,000 rows'),
    'rows': (spreadsheet.read, lambda: HEADER + 100_001 * b'a\n', '100,000 rows'),
    'columns': (spreadsheet.read, lambda: columns(20_000), '16,384 columns'),
    'long line': (spreadsheet.read, lambda: 2_000_000 * b',', 'row of 1 MiB'),
    'long row': (spreadsheet.read, lambda: HEADER + 300_000 * b'"\n",', 'row of 1 MiB'),
    'full cells': (spreadsheet.read, lambda: columns(99) + 13_000 * ROW, 'not empty'),
    'short rows': (
        spreadsheet.read,
        lambda: columns(10_000) + 10_000 * b'a\n',
        'cells',
    ),
    'cell': (spreadsheet.read, lambda: HEADER + 200_000 * b'x', 'Line 2: A cell has'),
    'date': (dates.parse, lambda: 60_000 * ',', '100 characters'),
}


@pytest.mark.parametrize('case', CASES)
def test_too_large(case):
    parse, content, words = CASES[case]
    with pytest.raises(errors.InvalidInput, match=words):
        parse(content())


def test_a_tag_that_is_too_long_to_look_at():
    with pytest.raises(argparse.ArgumentTypeError, match='4,096'):
        arguments.tag('k=' + 60_000 * ',')
