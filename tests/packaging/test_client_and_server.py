"""The package, installed from a copy of the source that has no .git."""

import os
import shutil
import sys

from tests.packaging import source as sources
from tests.support import REPOSITORY

SDK = """
from nova_tags.client import billing, bulk, importing, inheriting, repair
"""
CLIENT = """
import importlib.metadata, importlib.util
import nova_tags.client
for point in importlib.metadata.distribution('nova-tags').entry_points:
    if point.group == 'openstack.extension':
        point.load()
for module in 'alembic', 'botocore', 'oslo_messaging', 'sqlalchemy', 'webob':
    assert not importlib.util.find_spec(module), module
"""


def test_a_client_machine_and_then_a_server_without_nova(tmp_path):
    source = sources.copy_without_git(tmp_path / 'source')
    programs = tmp_path / 'venv' / 'bin'
    pip = [sys.executable, '-m', 'pip', '--python', programs / 'python']
    # Without PYTHONPATH, only what is installed can be imported.
    environment = {**os.environ, 'PYTHONPATH': ''}

    def run(*command, status=0):
        done = sources.run(*command, status=status, cwd=tmp_path, env=environment)
        return done.stdout + done.stderr

    def install(*arguments):
        constraints = REPOSITORY / 'constraints.txt'
        run(*pip, 'install', '--no-compile', '-c', constraints, *arguments)
        run(*pip, 'check')

    run(sys.executable, '-m', 'venv', '--without-pip', programs.parent)
    install(source)
    run(programs / 'python', '-c', SDK)
    for command in ('nova-tags-manage', 'nova-tags-status'):
        assert "pip install '.[server]'" in run(programs / command, '--help', status=2)
    refusal = run(programs / 'nova-tags-sandbox', 'up', 'sandbox', status=1)
    assert 'install nova-tags with [sandbox]' in refusal

    install('python-openstackclient')
    run(programs / 'python', '-c', CLIENT)
    assert 'ec2 tag list' in run(programs / 'openstack', 'help', 'ec2', 'tag', 'list')

    install(f'{source}[server]')
    paste = shutil.copy(f'{sys.prefix}/etc/nova/api-paste.ini', tmp_path)
    (conf := tmp_path / 'nova.conf').write_text(
        '[ec2_tags_database]\nconnection = sqlite:///tags.db\n'
    )
    assert 'Changed' in run(programs / 'nova-tags-manage', 'install', paste)
    run(programs / 'nova-tags-manage', '--config-file', conf, 'db', 'sync')
    check = [programs / 'nova-tags-status', '--config-file', conf, 'upgrade', 'check']
    found = run(*check, status=2)
    assert 'Nova is not here' in found
    assert 'db sync' not in found
