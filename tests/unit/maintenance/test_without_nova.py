"""The commands that prepare and check a host never import Nova."""

import json
import subprocess
import sys

import pytest

from tests.unit.maintenance.test_installing import INSTALLED, STOCK

# None in sys.modules makes every import of the module fail.
PROGRAM = """
import sys
sys.modules['nova'] = None
from nova_tags.cmd import entry_points
sys.exit(getattr(entry_points, sys.argv.pop(1))())
"""


def run(*arguments, status=0):
    command = [sys.executable, '-c', PROGRAM, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ('command', 'before', 'after'),
    [('install', STOCK, INSTALLED), ('uninstall', INSTALLED, STOCK)],
    ids=['install', 'uninstall'],
)
def test_editing_the_paste_file(tmp_path, command, before, after):
    (paste := tmp_path / 'api-paste.ini').write_text(before)
    run('manage', command, paste)
    assert paste.read_text() == after


def test_the_help_lists_the_jobs():
    assert 'import-ec2api' in run('manage', '--help')


def test_db_sync_and_the_check(tmp_path):
    (tmp_path / 'api-paste.ini').write_text(INSTALLED)
    (conf := tmp_path / 'nova.conf').write_text(
        f'[ec2_tags_database]\nconnection = sqlite:///{tmp_path}/tags.db\n'
    )
    assert 'up to date' in run('manage', '--config-file', conf, 'db', 'sync')
    found = run('status', '--config-file', conf, 'upgrade', 'check', '--json', status=2)
    results = {check['check']: check['result'] for check in json.loads(found)['checks']}
    assert results['Database schema'] == 0
    # This nova.conf has no login.
    assert results["Nova's service user"] == 2
