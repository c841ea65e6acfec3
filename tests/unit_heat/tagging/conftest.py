from unittest import mock

import pytest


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
