"""The FinOps Foundation's validator passes a bill's FOCUS file."""

import pathlib
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import clock as clocks
from tests.support import in_process, sample_bill

# It needs Python 3.12, so tox gives it an environment of its own.
VALIDATOR = pathlib.Path(sys.prefix) / 'focus'
# What holds for this provider, which makes more columns mandatory.
SUPPORTED = [
    *('ACCOUNT_NAMING', 'BILLING_BASED_ON_PROVISIONED_RESOURCES', 'PUBLIC_PRICE_LIST'),
    *('REGION', 'RESOURCE_TYPE_ASSIGNMENT', 'SUB_ACCOUNT', 'TAGGING', 'UNIT_PRICING'),
    'USAGE_MEASUREMENT',
]
CRITERIA = ','.join(f'{name}_SUPPORTED' for name in SUPPORTED)


def broken_rules(file):
    """Read its report, since its exit status says nothing."""
    (package,) = VALIDATOR.glob('lib/python3.12/site-packages/focus_validator')
    report = file.with_suffix('.xml')
    command = [
        VALIDATOR / 'bin' / 'python',
        '-m',
        'focus_validator.main',
        '--block-download',
    ]
    command += ['--data-file', file, '--validate-version', '1.2']
    command += ['--applicability-criteria', CRITERIA]
    command += ['--output-type', 'unittest', '--output-destination', report]
    # It opens one of its own files by a relative path.
    subprocess.run(command, cwd=package.parent, check=True, capture_output=True)
    cases = list(ElementTree.parse(report).iter('testcase'))
    assert len(cases) > 200
    return {
        case.get('name')
        for case in cases
        if case.find('failure') is not None or case.find('error') is not None
    }


@pytest.fixture
def focus_file(tmp_path, monkeypatch):
    clock, path = clocks.Clock(monkeypatch), tmp_path / 'focus.csv'
    with (
        in_process.running(tmp_path, max_meter_interval=10**7) as cloud,
        path.open('wb') as file,
    ):
        cloud.run_jobs('meter')
        bill = sample_bill.close(cloud, clock, cloud.new_member(), cloud.new_member())
        cloud.admin.tags.for_all_projects().costs.export_focus(file, bill['id'])
    return path


def test_no_rule_is_broken(focus_file):
    # InvoiceId-C-003 asks for either C-004 (null) or C-005 (not null). The report has
    # the alternative that does not hold as a failure, whatever the file.
    assert broken_rules(focus_file) == {'InvoiceId-C-004-C :: Nullability'}


def test_the_validator_can_fail(focus_file):
    focus_file.write_text(focus_file.read_text().replace(',Usage,', ',Use,'))
    assert any('ChargeCategory' in rule for rule in broken_rules(focus_file))
