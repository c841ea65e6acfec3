import os
import socket

import pytest

from nova_tags.sandbox import layout

pytest.register_assert_rewrite('tests.clients.support')

from tests.clients import support  # noqa: E402


@pytest.fixture(scope='session')
def refusing_proxy():
    """A port that never listens, so that a call meant for AWS fails on loopback."""
    with socket.socket() as reserved:
        reserved.bind((layout.HOST, 0))
        yield f'http://{layout.HOST}:{reserved.getsockname()[1]}'


@pytest.fixture
def shell(project, tmp_path, refusing_proxy):
    """Has the project's keys and endpoint, and none of the user's own settings."""
    environment = {
        **{k: v for k, v in project.environment.items() if not k.startswith('OS_')},
        'HOME': str(tmp_path),
        'LC_ALL': 'C.UTF-8',
        'PATH': os.pathsep.join([str(support.PYPI_CLIENTS), os.environ['PATH']]),
        # In capitals, because libcloud obeys the small ones in spite of no_proxy.
        'HTTP_PROXY': refusing_proxy,
        'HTTPS_PROXY': refusing_proxy,
    }
    return support.Shell(tmp_path, environment)


@pytest.fixture
def fleet(project):
    servers = [
        support.Server.create(
            project, {'env': env, 'role': role}, networked=True, wait=False
        )
        for env, role in [('prod', 'web'), ('test', 'web'), ('prod', 'db')]
    ]
    for server in servers:
        project.wait_for_server(server.uuid)
    return support.Fleet(*servers)


@pytest.fixture
def server(project):
    return support.Server.create(project)
