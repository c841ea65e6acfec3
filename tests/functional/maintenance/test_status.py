"""``nova-tags-status`` against a cloud that is wrong in ways that no file shows."""

import contextlib
import json
import re

import pytest

from heat_plugins import plugin
from nova_tags.sandbox import layout
from tests.support import faults
from tests.support.cloud import unique

WARNING, FAILURE = 1, 2


@pytest.fixture
def check(sandbox, cloud, tmp_path):
    """Return what is not a plain success, as (result, details) by the check's name."""

    def run(status, settings='', without=None):
        text = sandbox.config_file('nova').read_text()
        if without:
            text = re.sub(f'(?m)^{without} = .*\n', '', text)
        (conf := tmp_path / 'nova.conf').write_text(f'{text}\n{settings}')
        paste = tmp_path / 'api-paste.ini'
        if not paste.exists():
            paste.symlink_to(sandbox.etc / 'api-paste.ini')
        arguments = ['--config-file', conf]
        arguments += ['--heat-config-file', sandbox.config_file('heat')]
        done = cloud.admin.run(
            'nova-tags-status', *arguments, 'upgrade', 'check', '--json', status=status
        )
        return {
            each['check']: (each['result'], each['details'])
            for each in json.loads(done.stdout)['checks']
            # Whether the agent has run depends on the tests before.
            if each['result'] or (each['details'] and each['check'] != 'Agent')
        }

    return run


def says(found, result, words):
    return found[0] == result and words in found[1]


def login_with(cloud, role):
    name = cloud.new_member().colleague(role).sdk.config.config['auth']
    return (
        f'[keystone_authtoken]\nusername = {name["username"]}\n'
        f'project_name = {name["project_name"]}\n'
    )


def test_a_sound_install_passes_with_no_option_of_ours(check):
    assert check(0, without='region_name') == {}


def test_either_role_will_do_for_novas_user(check, cloud):
    assert check(0, login_with(cloud, 'admin')) == {}
    found = check(WARNING, login_with(cloud, 'service'))
    assert set(found) == {'Native API filter', 'Heat plugin'}
    assert says(found['Native API filter'], 0, 'No tag was read')
    found = check(FAILURE, login_with(cloud, 'member'))
    assert says(found["Nova's service user"], FAILURE, 'openstack role add')
    assert says(found['Signature checking'], FAILURE, 'the service role')


def test_a_login_that_fails_is_the_only_failure(check):
    found = check(FAILURE, '[keystone_authtoken]\npassword = wrong\n')
    assert says(found.pop("Nova's service user"), FAILURE, 'cannot log in')
    assert {result for result, _ in found.values()} == {WARNING}


def test_a_region_that_the_catalog_lacks(check):
    found = check(FAILURE, '[ec2_tags]\nregion_name = Mistyped\n')
    assert says(found['Region'], FAILURE, 'its region is Mistyped')


def test_the_endpoint_must_be_where_the_catalog_says(check, sandbox, tmp_path):
    text = (sandbox.etc / 'api-paste.ini').read_text()
    (tmp_path / 'api-paste.ini').write_text(text.replace('/services/Cloud', '/ec2'))
    assert says(check(WARNING)['EC2 endpoint'], WARNING, 'serves it at /ec2')
    public = '[ec2_tags]\npublic_endpoint = {}\n'.format
    assert check(0, public(sandbox.ec2_url)) == {}
    found = check(WARNING, public('https://127.0.0.1/other'))
    assert says(found['EC2 endpoint'], WARNING, 'Signatures are checked for')


@pytest.mark.disruptive
def test_a_second_region_a_wrong_url_and_a_missing_table(check, cloud, sandbox):
    keystone = cloud.admin.sdk.identity
    with contextlib.ExitStack() as undo:
        region = keystone.create_region(id=unique('A'))
        undo.callback(keystone.delete_region, region)
        for kind in ('block-storage', 'compute'):
            endpoint = keystone.create_endpoint(
                service_id=next(keystone.services(type=kind)).id,
                interface='public',
                region_id=region.id,
                url=sandbox.url('placement'),
            )
            undo.callback(keystone.delete_endpoint, endpoint)
            found = check(FAILURE, without='region_name')
            assert says(found['Region'], FAILURE, 'Set [ec2_tags] region_name')
        assert says(found['Native API filter'], WARNING, 'region is not known')
        novas = f'[placement]\nregion_name = {layout.REGION}\n'
        assert check(0, novas, without='region_name') == {}

        service = next(keystone.services(type='ec2'))
        ec2 = next(keystone.endpoints(service_id=service.id, interface='public'))
        undo.callback(keystone.update_endpoint, ec2.id, url=ec2.url)
        keystone.update_endpoint(ec2.id, url=sandbox.url('nova') + '/services/Wrong')
        undo.enter_context(faults.tag_table_missing(sandbox))
        found = check(FAILURE)
        assert says(found.pop('EC2 endpoint'), FAILURE, 'is not nova-tags')
        assert says(found.pop('Native API filter'), FAILURE, 'cannot read tags')
        assert not found


@pytest.mark.disruptive
def test_keystones_methods_and_an_unsuitable_heat(check, sandbox, tmp_path):
    (plugins := tmp_path / 'plugins').mkdir()
    (plugins / 'other_expectations.py').write_text(
        'from heat_plugins.engine import contract\n'
        "contract.SUPPORTED_RELEASES = ('1',)\n"
        "contract.PRIVATE_NAMES['resource:Resource']['_renamed'] = '()'\n"
    )
    settings = {
        'keystone': '[auth]\nmethods = external,password,token\n',
        'heat': f'[DEFAULT]\nplugin_dirs = {plugins},{plugin.__path__[0]}\n',
    }
    with faults.appended(sandbox, settings):
        found = check(FAILURE)
    cure = 'Add ec2credential to [auth] methods'
    assert says(found.pop('Signature checking'), FAILURE, cure)
    assert says(found.pop('EC2 endpoint'), FAILURE, 'answers 503')
    assert says(found['Heat plugin'], FAILURE, 'is not supported, only 1')
    assert says(found.pop('Heat plugin'), FAILURE, 'Resource._renamed is missing')
    assert not found


@pytest.mark.disruptive
def test_actions_need_more_than_one_thread(sandbox, check):
    with faults.reconfigured(sandbox, 'nova', settings='worker_threads = 1\n'):
        found = check(FAILURE)
        assert check(0, '[ec2_tags]\nallowed_actions = CreateSnapshot\n') == {}
    assert says(found['Threads for actions'], FAILURE, 'four threads or more')
