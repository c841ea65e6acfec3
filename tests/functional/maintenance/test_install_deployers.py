"""docs/deploying.md, as far as it can be tested without the deployers."""

import configparser
import pathlib
import re
import subprocess
import sys

import pytest
import yaml

from nova_tags.maintenance import cinder_paste, installing
from tests.support import REPOSITORY

STOCK = pathlib.Path(sys.prefix, 'etc/nova/api-paste.ini').read_text()
CINDER_STOCK = pathlib.Path(sys.prefix, 'etc/cinder/api-paste.ini').read_text()
PLUGIN = f'{REPOSITORY}/heat_plugins/plugin'
# Stand-ins for DevStack's functions. The last value that a file gives an option wins.
DEVSTACK = r"""
set -o errexit
for name in define_plugin echo_summary setup_develop get_or_create_{service,endpoint} \
    get_or_add_user_project_role run_process stop_process
do
    eval "function $name { echo $name \"\$@\"; }"
done
function enable_service { SERVICES+=" $1"; }
function is_service_enabled { [[ " $SERVICES " == *" $1 "* ]]; }
function iniget { sed -n "s/^$3 = //p" "$1" | tail -n 1; }
function iniset { printf '[%s]\n%s = %s\n' "$2" "$3" "$4" >> "$1"; }
function die { echo "$2"; exit 9; }
source "$NOVA_TAGS_DIR/devstack/settings"
source "$NOVA_TAGS_DIR/devstack/plugin.sh" "$@"
"""


def parsed(text):
    file = configparser.ConfigParser(interpolation=None, strict=False)
    file.optionxform = str
    file.read_string(text)
    return file


@pytest.fixture
def devstack(tmp_path):
    (tmp_path / 'api-paste.ini').write_text(STOCK)
    (tmp_path / 'cinder-paste.ini').write_text(CINDER_STOCK)
    (tmp_path / 'heat.conf').write_text('')
    (tmp_path / 'nova.conf').write_text(
        f'[api_database]\nconnection = sqlite:///{tmp_path}/api.db\n'
    )

    def run(*phase, status=0, **variables):
        environment = {
            'PATH': '/usr/bin:/bin',
            'SERVICES': 'n-api h-eng c-api',
            'CINDER_API_PASTE_INI': tmp_path / 'cinder-paste.ini',
            'NOVA_TAGS_DIR': REPOSITORY,
            'NOVA_BIN_DIR': pathlib.Path(sys.executable).parent,
            'NOVA_CONF': tmp_path / 'nova.conf',
            'NOVA_API_PASTE_INI': tmp_path / 'api-paste.ini',
            'HEAT_CONF': tmp_path / 'heat.conf',
            'NOVA_SERVICE_PROTOCOL': 'https',
            'NOVA_SERVICE_HOST': '127.0.0.1',
            'REGION_NAME': 'Here',
            'SERVICE_PROJECT_NAME': 'services',
            'SERVICE_DOMAIN_NAME': 'Default',
            **variables,
        }
        command = ['bash', '-c', DEVSTACK, 'stack.sh', *phase]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


def test_devstack_configures_nova_and_heat_once(devstack, tmp_path):
    assert f'setup_develop {REPOSITORY} server\n' in devstack('stack', 'install')
    (tmp_path / 'heat.conf').write_text('[DEFAULT]\nplugin_dirs = /theirs\n')
    for _ in range(2):
        said = devstack('stack', 'post-config')
        assert 'endpoint ec2 Here https://127.0.0.1/compute/services/Cloud\n' in said
        assert 'user_project_role service heat services Default Default\n' in said
        assert 'The tag database is up to date' in said
        assert (tmp_path / 'api-paste.ini').read_text() == installing.install(STOCK)
        heat = parsed((tmp_path / 'heat.conf').read_text())
        assert heat['DEFAULT']['plugin_dirs'] == f'/theirs,{PLUGIN}'
        assert heat['ec2_tags']['default_network'] == 'private'
        cinders = (tmp_path / 'cinder-paste.ini').read_text()
        assert cinders == cinder_paste.install(CINDER_STOCK)
    assert 'run_process nova-tags-agent' in devstack('stack', 'extra')
    assert 'stop_process nova-tags-agent' in devstack('unstack')


def test_devstack_touches_only_the_services_of_its_node(devstack, tmp_path):
    for phase in (['stack', 'post-config'], ['stack', 'test-config'], ['unstack']):
        assert 'endpoint' not in devstack(*phase, SERVICES='h-eng')
    assert (tmp_path / 'api-paste.ini').read_text() == STOCK
    dirs = parsed((tmp_path / 'heat.conf').read_text())['DEFAULT']['plugin_dirs']
    assert {'/usr/lib/heat', PLUGIN} < set(dirs.split(','))


def test_devstack_ends_with_the_check(devstack, sandbox):
    live = {
        'NOVA_CONF': sandbox.config_file('nova'),
        'HEAT_CONF': sandbox.config_file('heat'),
        'CINDER_CONF': sandbox.config_file('cinder'),
    }
    assert 'not installed' in devstack('stack', 'test-config', status=9, **live)
    devstack('stack', 'post-config')
    assert devstack('stack', 'test-config', **live).count('Result: Success') == 15


def test_the_openstack_ansible_overrides_equal_an_install():
    page = (REPOSITORY / 'docs' / 'deploying.md').read_text()
    variables = yaml.safe_load(re.search('```yaml\n(.*?)```', page, re.S)[1])
    merged = parsed(STOCK)
    merged.read_dict(variables['nova_api_paste_ini_overrides'])
    assert merged == parsed(installing.install(STOCK))
    merged = parsed(CINDER_STOCK)
    merged.read_dict(variables['cinder_api_paste_ini_overrides'])
    assert merged == parsed(cinder_paste.install(CINDER_STOCK))


@pytest.mark.parametrize('recipe', ['Kolla-Ansible', 'OpenStack-Ansible'])
@pytest.mark.parametrize(
    'step',
    [
        'db sync',
        'openstack endpoint create',
        'ec2credential',
        'plugin_dirs',
        'default_network',
        'openstack role add',
        '--heat-config-file',
        'nova-tags-agent',
        '--user cinder',
    ],
)
def test_a_recipe_has_every_step_of_the_install_guide(recipe, step):
    assert step in (REPOSITORY / 'docs' / 'install.md').read_text()
    page = (REPOSITORY / 'docs' / 'deploying.md').read_text()
    assert step in page.split(f'\n## {recipe}\n')[1].split('\n## ')[0]
