"""``nova-tags-status upgrade check``."""

import contextlib

import botocore.exceptions

from tests.support import faults
from tests.support.cloud import ec2_error, wait_for


def check(cloud, status):
    return cloud.admin.run(
        'nova-tags-status',
        f'--config-file={cloud.sandbox.config_file("nova")}',
        f'--heat-config-file={cloud.sandbox.config_file("heat")}',
        *('upgrade', 'check'),
        status=status,
    ).stdout


def test_the_install_passes(cloud, asked_elsewhere):
    report = check(cloud, status=0)
    assert 'Success' in report
    assert 'Not checked' not in report
    assert asked_elsewhere == []


def test_a_keystone_that_takes_no_ec2_keys_is_named(cloud, sandbox, project):
    def ec2_answers():
        with contextlib.suppress(botocore.exceptions.ClientError):
            return project.ec2.describe_tags()

    methods = '[auth]\nmethods = password,token,application_credential\n'
    with faults.appended(sandbox, {'keystone': methods}):
        status, *_ = ec2_error(project.ec2.describe_tags)
        log = sandbox.log_file('nova-api').read_text()
        report = check(cloud, status=2)

    assert status == 503
    assert 'the ec2credential auth method is not enabled' in log
    assert 'Add ec2credential' in report
    wait_for(ec2_answers)
