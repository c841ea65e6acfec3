import pytest


@pytest.fixture
def owner(project):
    return project


@pytest.fixture
def servers(owner):
    return [owner.create_server() for _ in range(2)]


@pytest.fixture
def server(servers):
    return servers[0]
