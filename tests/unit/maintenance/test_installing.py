"""``nova-tags-manage install`` and ``uninstall``, on the installed Nova's own file."""

import os
import pathlib
import re
import resource
import subprocess
import sys

import pytest
from paste.deploy import loadwsgi

from nova_tags.maintenance import installing, paste

STOCK = pathlib.Path(sys.prefix, 'etc/nova/api-paste.ini').read_text()
URL_MAP = '[composite:osapi_compute]\n'
LAST_ROUTE = '/v2.1/+: openstack_compute_api_v21\n'
ENDING = 'keystonecontext osapi_compute_app_v21'
SECTIONS = """
[filter:ec2_tags]
use = egg:nova-tags#native

[pipeline:ec2_tags_endpoint]
pipeline = cors http_proxy_to_wsgi ec2_tags_app

[app:ec2_tags_app]
use = egg:nova-tags#ec2

[filter:ec2_tags_metadata]
use = egg:nova-tags#metadata
"""
ROUTE = '/services/Cloud: ec2_tags_endpoint\n'
FILTERED = STOCK.replace(' osapi_compute_app_v21', ' ec2_tags osapi_compute_app_v21')
FILTERED = FILTERED.replace(' metaapp', ' ec2_tags_metadata metaapp')
INSTALLED = FILTERED.replace(LAST_ROUTE, LAST_ROUTE + ROUTE) + SECTIONS
BY_HAND = FILTERED.replace(URL_MAP, URL_MAP + ROUTE) + SECTIONS
AUDIT = '\n# Ours, ask before changing\n[filter:audit]\nuse = egg:Paste#gzip\n'

LAYOUTS = {
    'stock': STOCK,
    'windows': STOCK.replace('\n', '\r\n'),
    'no last newline': STOCK.rstrip(),
    'blank lines last': STOCK + '\n\n',
    'comment last': STOCK + '# café\n',
    'no spaces': STOCK.replace(' = ', '='),
    'trailing spaces': STOCK.replace('\n', ' \t\n'),
    'defaults': '[DEFAULT]\ndebug = true\n' + STOCK,
    'own filter': STOCK.replace(ENDING, ENDING.replace(' ', '  audit\t')) + AUDIT,
    'continued': STOCK.replace(
        ENDING, 'keystonecontext\n# why\n  osapi_compute_app_v21\n  # the end'
    ),
    'own names': re.sub(
        r'openstack_compute_api|osapi_compute_app|keystonecontext|(?<=[ :])cors|'
        r'(?<=[ :])http_proxy_to_wsgi',
        r'our_\g<0>',
        STOCK,
    ),
    'no proxy filter': re.sub(
        r'\[filter:http_proxy.*\n.*\n| http_proxy_to_wsgi', '', STOCK
    ),
    'nested': STOCK.replace(ENDING, 'keystonecontext inner')
    + AUDIT
    + '[pipeline:inner]\npipeline = audit osapi_compute_app_v21\n',
    'shared': STOCK.replace(LAST_ROUTE, LAST_ROUTE + LAST_ROUTE.replace('v2.1', 'v3')),
}
REFUSED = {
    'no URL map': '',
    'no section headers': 'password = hunter2\n',
    'errors: .the file., line 2': '[a]\nhunter2\n',
    'already exists': STOCK.replace(LAST_ROUTE, LAST_ROUTE * 2),
    'leads to Nova': re.sub(r'/v2(\.1)?/\+.*\n', '', STOCK),
    'without Nova.s keystonecontext': STOCK.replace(ENDING, 'osapi_compute_app_v21'),
    "needs 'audit'": STOCK.replace(ENDING, f'audit {ENDING}'),
    "needs 'config:more.ini'": STOCK.replace(
        URL_MAP, URL_MAP + '/a: config:more.ini\n'
    ),
    'back to itself': STOCK.replace(URL_MAP, URL_MAP + '/a: osapi_compute\n'),
}


def manage(*arguments, **options):
    command = pathlib.Path(sys.executable).with_name('nova-tags-manage')
    return subprocess.run(
        [command, *arguments], capture_output=True, text=True, **options
    )


@pytest.fixture
def file(tmp_path):
    (tmp_path / 'api-paste.ini').write_text(STOCK)
    return tmp_path / 'api-paste.ini'


def test_the_stock_file_gets_what_the_guide_shows():
    assert installing.install(STOCK) == INSTALLED


@pytest.mark.parametrize('layout', LAYOUTS)
def test_any_layout_is_installed_once_and_comes_back_whole(layout, file):
    original = LAYOUTS[layout]
    installed = installing.install(original)
    assert installing.install(installed) == installed
    assert installing.uninstall(installed) == original
    assert installing.uninstall(original) == original
    assert len(re.findall(r'\sec2_tags \w*osapi_compute_app_v21', installed)) == 2
    assert ('\n' in installed.replace('\r\n', '')) == (layout != 'windows')

    file.write_bytes(installed.encode())
    parser = loadwsgi.ConfigLoader(str(file)).parser
    assert parser['composite:osapi_compute']['/services/Cloud'] == 'ec2_tags_endpoint'
    for name in parser['pipeline:ec2_tags_endpoint']['pipeline'].split()[:-1]:
        assert loadwsgi.ConfigLoader(str(file)).filter_context(name).object


def test_an_install_without_the_metadata_filter_gains_it():
    earlier = INSTALLED.replace(' ec2_tags_metadata', '')
    earlier = earlier.partition('\n[filter:ec2_tags_metadata]')[0]
    assert installing.install(earlier) == INSTALLED


def test_a_file_without_the_metadata_api_gets_no_filter_for_it():
    compute_only = STOCK[STOCK.index(URL_MAP) :]
    assert 'ec2_tags_metadata' not in installing.install(compute_only)


def test_a_pipeline_that_is_not_served_is_left_alone():
    unserved = re.sub(r'/v2/\+.*\n', '', STOCK)
    assert 'legacy_v2_compatible osapi_compute_app_v21' in installing.install(unserved)


@pytest.mark.parametrize(
    'by_hand',
    [
        BY_HAND,
        BY_HAND.replace('ec2_tags', 'tags').replace('nova-tags', 'nova_tags'),
        BY_HAND.replace('/services/Cloud', '/ec2'),
        BY_HAND.replace(' ec2_tags osapi', '\n  ec2_tags\n  osapi'),
    ],
)
def test_an_install_by_hand_is_recognised(by_hand):
    assert installing.install(by_hand) == by_hand
    assert installing.uninstall(by_hand).split() == STOCK.split()


@pytest.mark.parametrize('half', [FILTERED, STOCK + SECTIONS, FILTERED + SECTIONS])
def test_half_an_install_is_finished(half):
    assert installing.install(half) == INSTALLED


def test_the_uninstall_takes_the_metrics_too():
    text = INSTALLED.replace(URL_MAP, f'{URL_MAP}/metrics: figures\n')
    text += '\n[app:figures]\nuse = egg:nova-tags#metrics\n'
    assert installing.uninstall(text) == STOCK


def test_what_the_operator_added_since_outlives_the_uninstall():
    later = INSTALLED.replace('ec2_tags osapi', 'ec2_tags audit osapi') + AUDIT
    expected = STOCK.replace(' osapi_compute_app', ' audit osapi_compute_app') + AUDIT
    assert installing.uninstall(later) == expected


@pytest.mark.parametrize('change', [installing.install, installing.uninstall])
@pytest.mark.parametrize('cause', REFUSED)
def test_a_file_that_is_not_understood_stays_as_it_is(file, change, cause):
    file.write_text(REFUSED[cause])
    with pytest.raises(paste.PasteError, match=f'was not changed.*{cause}') as caught:
        installing.edit(file, change, dry_run=False)
    assert 'hunter2' not in str(caught.value)
    assert file.read_text() == REFUSED[cause]


@pytest.mark.parametrize(
    ('cause', 'text'),
    [
        ('Rename it', STOCK + AUDIT.replace('audit', 'ec2_tags')),
        (
            'something else',
            STOCK.replace(URL_MAP, URL_MAP + '/services/Cloud/: meta\n'),
        ),
        ('wrong place', BY_HAND.replace(' authtoken', ' ec2_tags authtoken')),
    ],
)
def test_the_operators_own_parts_are_never_overruled(cause, text):
    with pytest.raises(paste.PasteError, match=cause):
        installing.install(text)


def test_the_command_shows_the_diff_and_keeps_the_file_itself(file, tmp_path):
    (tmp_path / 'nova.conf').write_text('not valid')
    (link := tmp_path / 'link.ini').symlink_to(file)
    file.chmod(0o640)
    before = file.stat()

    def run(*arguments):
        done = manage(*arguments, link, env={**os.environ, 'HOME': str(tmp_path)})
        assert (done.returncode, done.stderr) == (0, '')
        return done.stdout

    assert f'+{ROUTE}' in run('install', '--dry-run')
    assert file.read_text() == STOCK
    assert f'+{ROUTE}' in run('install')
    assert run('install') == f'{link} needs no change.\n'
    assert file.read_text() == INSTALLED
    assert f'-{ROUTE}' in run('uninstall')
    assert file.read_text() == STOCK
    for kept in ('st_ino', 'st_mode', 'st_uid', 'st_gid'):
        assert getattr(file.stat(), kept) == getattr(before, kept)


def test_a_write_that_fails_half_way_is_undone(file):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(STOCK) + 9,) * 2)

    done = manage('install', file, preexec_fn=limit_size)
    assert (done.returncode, file.read_text()) == (1, STOCK)
    assert 'was not changed' in done.stderr


def test_a_missing_file_is_not_made(tmp_path):
    done = manage('install', tmp_path / 'none.ini')
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert 'cannot be read' in done.stderr
