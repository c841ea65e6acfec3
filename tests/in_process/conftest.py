"""The same fixtures as the sandbox's, for the native API in this process."""

import pytest

from tests.support import in_process


@pytest.fixture(scope='package')
def cloud(tmp_path_factory):
    with in_process.running(tmp_path_factory.mktemp('cloud')) as running:
        yield running


@pytest.fixture
def stranger(cloud):
    """A member of a project that the test's resources do not belong to."""
    return cloud.new_member()
