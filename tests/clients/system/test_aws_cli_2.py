"""The tests of the AWS CLI, run with version 2, which is not on PyPI."""

import os
import shutil

import pytest

from tests.clients.pypi.test_aws_cli import (  # noqa: F401
    test_dry_run_changes_nothing,
    test_recipe_tags_the_web_servers,
    test_tagging_recipe_names_the_account_and_tags_across_types,
    test_tags_are_written_paged_through_and_removed,
)


@pytest.fixture
def refused_status():
    return 254


@pytest.fixture
def shell(shell):
    program = shutil.which('aws2')
    assert program, 'The AWS CLI 2 is missing; .ci/install-programs installs it'
    (shell.home / 'aws').symlink_to(program)
    shell.environment['PATH'] = os.pathsep.join([str(shell.home), os.defpath])
    assert shell.run('aws', '--version').stdout.startswith('aws-cli/2.')
    return shell
