import contextlib
import subprocess
import sys

import pytest

from nova_tags.sandbox import cloud as sandbox_cloud
from tests.support import earlier, faults

# One commit for each stored format.
FIRST_RELEASE, SECOND_RELEASE = '8076c6f', 'f6f4b74'


@pytest.fixture(scope='module', params=[FIRST_RELEASE, SECOND_RELEASE])
def release(request):
    return request.param


@pytest.fixture(scope='module')
def released_code(release, tmp_path_factory):
    """A directory with the released commit installed in it."""
    return earlier.install(release, tmp_path_factory.mktemp('released'))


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
        with earlier.in_place(sandbox, released_code):
            sync = [sys.executable, released_code / 'bin' / 'nova-tags-manage']
            sync += ['--config-file', sandbox.config_file('nova'), 'db', 'sync']
            subprocess.run(sync, check=True)
            sandbox_cloud.restart(sandbox, ['nova', 'heat'], str)
            yield path
        cloud.manage('db', 'sync')
        sandbox_cloud.restart(sandbox, ['nova', 'heat'], str)

    with faults.edited(sandbox, {'nova': settings, 'heat': ''}):
        yield running
