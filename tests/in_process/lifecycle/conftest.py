"""The jobs act on every project, so each test has a cloud of its own."""

import pytest

from tests.support import clock as clocks
from tests.support import in_process, mail_server


@pytest.fixture
def clock(monkeypatch):
    # A Monday.
    return clocks.Clock(monkeypatch, '2027-03-01T12:00:00Z')


@pytest.fixture
def mailbox():
    return mail_server.Mailbox()


@pytest.fixture
def settings():
    return {'jobs': 'expire,schedule'}


@pytest.fixture
def cloud(tmp_path, clock, settings):
    with in_process.running(tmp_path, **settings) as running:
        yield running


@pytest.fixture
def enforce(project):
    manager = project.colleague('manager')

    def set_policy(**fields):
        return manager.tags.set_policy('p', {'mode': 'enforce', **fields})[1]

    return set_policy
