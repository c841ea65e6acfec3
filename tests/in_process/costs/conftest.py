"""Rates and bills are the whole cloud's, so each test has a cloud of its own."""

import pytest

from tests.support import clock as clocks
from tests.support import in_process


@pytest.fixture
def clock(monkeypatch):
    return clocks.Clock(monkeypatch)


@pytest.fixture
def settings():
    # No test's runs leave a gap unless they are more than a year apart.
    return {'max_meter_interval': 366 * 86_400}


@pytest.fixture
def cloud(tmp_path, clock, settings):
    with in_process.running(tmp_path, **settings) as running:
        running.run_jobs('meter')
        yield running
