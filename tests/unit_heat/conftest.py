from unittest import mock

import pytest

from heat_plugins.engine import private


@pytest.fixture
def subject():
    """A resource that keeps its data in memory."""
    data = {}
    return mock.Mock(
        resource_id='id',
        data=lambda: data,
        data_set=data.__setitem__,
        data_delete=data.pop,
    )


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(private, 'add_event', lambda _, reason: said.append(reason))
    return said
