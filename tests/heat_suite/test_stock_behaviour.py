import json
import pathlib
import subprocess
import sys

import pytest
import yaml

DIFFERENCES = yaml.safe_load(
    pathlib.Path(__file__).with_name('differences.yaml').read_text()
)


@pytest.mark.parametrize('module', DIFFERENCES)
def test_heats_own_tests_pass_but_for_the_known_differences(module, tmp_path):
    result_file = tmp_path / 'result.json'
    runner = [sys.executable, '-W', 'ignore', '-m', 'tests.heat_suite.runner']
    subprocess.run([*runner, f'heat.tests.{module}', result_file], check=True)
    result = json.loads(result_file.read_text())
    assert result['run'] > 0
    assert {
        k: v for k, v in result['failed'].items() if k not in DIFFERENCES[module]
    } == {}
    assert result['failed'].keys() == DIFFERENCES[module].keys()
