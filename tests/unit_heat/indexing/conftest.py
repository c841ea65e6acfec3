from unittest import mock

import pytest
from heat.objects import service


@pytest.fixture(autouse=True)
def _one_engine():
    """A chain asks the database how many there are."""
    with mock.patch.object(service.Service, 'active_service_count', return_value=1):
        yield
