"""Run it without xdist: the runner uses every core itself."""

import json
import pathlib
import subprocess
import sys

import pytest
import yaml

DIFFERENCES = yaml.safe_load(
    pathlib.Path(__file__).with_name('differences.yaml').read_text()
)
# Overrides that Heat's tests mock, or never come to.
UNREACHED = [
    'AccessPolicy.handle_update',
    'AutomaticTags._resolve_attribute',
    'GroupReferences.handle_check',
    'GroupTags.delete',
    'GroupTags.update',
    'InternetGateway.handle_update',
    'InternetGateway.update',
    'PlanMembers.create_with_template',
    'PlanMembers.update_with_template',
    'ResourceGroup.get_nested_parameters_stack',
    'ResourceGroup.update',
    'Server._update_server_tags',
    'TagsMixin.handle_adopt',
    '_GroupParent.get_nested_parameters_stack',
    '_GroupParent.update',
    '_WaitsOnAnyHandle.handle_delete',
]


@pytest.fixture(scope='module')
def result(tmp_path_factory):
    result_file = tmp_path_factory.mktemp('heat') / 'result.json'
    runner = [sys.executable, '-W', 'ignore', '-m', 'tests.heat_suite.runner']
    subprocess.run([*runner, result_file, *DIFFERENCES], check=True)
    return json.loads(result_file.read_text())


@pytest.mark.parametrize('module', DIFFERENCES)
def test_heats_own_tests_pass_but_for_the_known_differences(module, result):
    failed = result['failed'][module]
    assert result['run'][module] > 0
    assert {k: v for k, v in failed.items() if k not in DIFFERENCES[module]} == {}
    assert failed.keys() == DIFFERENCES[module].keys()


def test_heats_own_tests_run_our_overrides(result):
    assert result['unreached'] == UNREACHED
