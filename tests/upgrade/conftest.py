import contextlib
import os
import re
import subprocess
import sys
from unittest import mock

import pytest

from nova_tags.sandbox import cloud as sandbox_cloud
from tests.support import REPOSITORY, faults

RELEASED = '8076c6f'


@pytest.fixture(scope='session')
def released_code(tmp_path_factory):
    """A directory with the released commit installed in it."""
    home = tmp_path_factory.mktemp('released')
    source, installed = home / 'source.tar', home / 'installed'
    archive = ['git', 'archive', '--prefix=source/', '-o', source, RELEASED]
    subprocess.run(archive, cwd=REPOSITORY, check=True)
    install = [sys.executable, '-m', 'pip', 'install', '--quiet', '--no-deps']
    subprocess.run(
        [*install, '--target', installed, source],
        env={**os.environ, 'PBR_VERSION': '0.0.0'},
        check=True,
    )
    return installed


@pytest.fixture(scope='module')
def released(sandbox, cloud, released_code, tmp_path_factory):
    """Within ``with released():``, Nova and Heat run the released code.

    Leaving it upgrades them as the install guide says. The tag database is one that
    the released code created.
    """
    path = tmp_path_factory.mktemp('store') / 'tags.db'
    settings = f'[ec2_tags_database]\nconnection = sqlite:///{path}?timeout=60\n'

    @contextlib.contextmanager
    def running():
        heat_conf = sandbox.config_file('heat')
        todays = heat_conf.read_text()
        heat_conf.write_text(
            todays.replace(
                f'{REPOSITORY}/heat_plugins', f'{released_code}/heat_plugins'
            )
        )
        paste = sandbox.etc / 'api-paste.ini'
        todays_paste = paste.read_text()
        # The released code has neither.
        paste.write_text(re.sub('/metrics.*\n| ec2_tags_metadata', '', todays_paste))
        try:
            with mock.patch.dict(os.environ, PYTHONPATH=str(released_code)):
                sync = [sys.executable, released_code / 'bin' / 'nova-tags-manage']
                sync += ['--config-file', sandbox.config_file('nova'), 'db', 'sync']
                subprocess.run(sync, check=True)
                sandbox_cloud.restart(sandbox, ['nova', 'heat'], str)
            yield path
        finally:
            heat_conf.write_text(todays)
            paste.write_text(todays_paste)
        cloud.manage('db', 'sync')
        sandbox_cloud.restart(sandbox, ['nova', 'heat'], str)

    with faults.edited(sandbox, {'nova': settings, 'heat': ''}):
        yield running
