import pytest


@pytest.fixture(scope='session')
def stranger(cloud):
    """A member of a project that the test's resources do not belong to."""
    return cloud.new_member()


@pytest.fixture(scope='session')
def owner(cloud):
    return cloud.new_member()


@pytest.fixture(scope='session')
def _two_servers(owner):
    return [owner.create_server(wait=False) for _ in range(2)]


@pytest.fixture
def servers(owner, _two_servers):
    """The only two servers of ``owner``, with no tags."""
    service = owner.with_service_token()
    for each in _two_servers:
        service.update('instance', each, dict.fromkeys(service.get('instance', each)))
    return _two_servers


@pytest.fixture
def server(servers):
    return servers[0]
