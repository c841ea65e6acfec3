"""The package, installed from a copy of the source that has no .git."""

import shutil
import subprocess
import sys

from tests.support import REPOSITORY

SOURCE = ['db_migrations', 'heat_plugins', 'nova_tags', 'LICENSE', 'README.md']
SOURCE += ['pyproject.toml', 'setup.cfg', 'client-requirements.txt', 'requirements.txt']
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
    source, programs = tmp_path / 'source', tmp_path / 'venv' / 'bin'
    source.mkdir()
    for name in SOURCE:
        copy = shutil.copytree if (REPOSITORY / name).is_dir() else shutil.copy
        copy(REPOSITORY / name, source / name)

    def run(*command, status=0):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def install(*arguments):
        pip = [sys.executable, '-m', 'pip', '--python', programs / 'python']
        constraints = REPOSITORY / 'constraints.txt'
        run(*pip, 'install', '--no-compile', '-c', constraints, *arguments)

    run(sys.executable, '-m', 'venv', '--without-pip', programs.parent)
    install('python-openstackclient', '-r', source / 'client-requirements.txt')
    install('--no-deps', source)
    run(programs / 'python', '-c', CLIENT)
    assert 'ec2 tag list' in run(programs / 'openstack', 'help', 'ec2', 'tag', 'list')

    install(source)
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
