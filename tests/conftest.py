"""One sandbox for the whole run, shared by all of pytest's workers.

Set NOVA_TAGS_SANDBOX to a sandbox's directory to use that, and leave it running.
"""

import contextlib
import fcntl
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import hypothesis
import pytest

from nova_tags.sandbox import layout

SANDBOX_VARIABLE = 'NOVA_TAGS_SANDBOX'
# Clear of the demo's ports, and below those that the kernel hands out.
FIRST_PORT = os.environ.get('NOVA_TAGS_TEST_PORT', '18100')
HEAT_TESTS = pathlib.Path(__file__).parent / 'functional' / 'heat'
MAIN_HEAT_TESTS = 'test_instances.py'
TESTS_WITHOUT_HEAT = pathlib.Path(__file__).parent / 'clients'

hypothesis.settings.register_profile(
    'seeded', derandomize=True, database=None, deadline=None
)
hypothesis.settings.load_profile('seeded')
pytest.register_assert_rewrite('tests.support')


def sandbox_dir():
    return pathlib.Path(os.environ[SANDBOX_VARIABLE]).resolve()


def run_sandbox(*arguments):
    command = pathlib.Path(sys.executable).with_name('nova-tags-sandbox')
    subprocess.run([command, *arguments], check=True)


def pytest_configure(config):
    os.environ['AWS_EC2_METADATA_DISABLED'] = 'true'
    os.environ['no_proxy'] = layout.HOST
    os.environ.setdefault('NOVA_TAGS_SANDBOX_TUNED', '1')
    if SANDBOX_VARIABLE not in os.environ:
        os.environ[SANDBOX_VARIABLE] = tempfile.mkdtemp(prefix='nova-tags-')
        config.owns_sandbox = True


def pytest_sessionfinish(session, exitstatus):
    if getattr(session.config, 'owns_sandbox', False):
        if layout.Sandbox(sandbox_dir()).settings_file.exists():
            run_sandbox('down', sandbox_dir())
            if exitstatus:
                print(f"\nThe services' logs are in {sandbox_dir() / 'log'}")
                return
        shutil.rmtree(sandbox_dir())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == HEAT_TESTS and item.path.name != MAIN_HEAT_TESTS:
            item.add_marker('stacks')
        if item.get_closest_marker('restarts_heat'):
            item.add_marker('disruptive')
    items.sort(key=lambda item: bool(item.get_closest_marker('disruptive')))


@contextlib.contextmanager
def locked(name, mode):
    with (sandbox_dir() / f'{name}.lock').open('w') as file:
        fcntl.flock(file, mode)
        yield


def locks_of(item):
    """Return how a test holds the sandbox as a whole, and how it holds Heat."""
    if item.get_closest_marker('restarts_heat'):
        return {'use': fcntl.LOCK_SH, 'heat': fcntl.LOCK_EX}
    if item.get_closest_marker('disruptive'):
        return {'use': fcntl.LOCK_EX}
    if item.path.is_relative_to(TESTS_WITHOUT_HEAT):
        return {'use': fcntl.LOCK_SH}
    return {'use': fcntl.LOCK_SH, 'heat': fcntl.LOCK_SH}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with contextlib.ExitStack() as stack:
        if 'sandbox' in item.fixturenames:
            # The queue keeps newcomers from passing a test that waits to be alone.
            with locked('queue', fcntl.LOCK_EX):
                for name, mode in locks_of(item).items():
                    stack.enter_context(locked(name, mode))
        return (yield)


@pytest.fixture(scope='session')
def sandbox():
    with locked('start', fcntl.LOCK_EX):
        if not (sandbox_dir() / 'run' / 'resources.done').exists():
            run_sandbox('up', sandbox_dir(), '--port', FIRST_PORT)
    return layout.Sandbox.load(sandbox_dir())


@pytest.fixture(scope='session')
def cloud(sandbox):
    from tests.support import cloud

    return cloud.Cloud(sandbox)


@pytest.fixture
def project(cloud):
    """A plain member of a new, empty project."""
    return cloud.new_member()


@pytest.fixture(scope='module')
def module_project(cloud):
    return cloud.new_member()
