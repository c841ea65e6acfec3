"""Our calls to other services, against a server that hangs up when it is told to."""

import http.server
import threading

import pytest
from keystoneauth1 import token_endpoint

from nova_tags import conf as options
from nova_tags.backends import remote
from nova_tags.model import errors


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.requests > self.server.hang_ups:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"id": "found"}')


@pytest.fixture
def server():
    with http.server.HTTPServer(('127.0.0.1', 0), Handler) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def services(server, monkeypatch):
    conf = options.outside_nova()
    conf([], default_config_files=[])
    auth = token_endpoint.Token(f'http://127.0.0.1:{server.server_port}', 'token')
    monkeypatch.setattr(remote.Remote, 'catalog_lacks', lambda *_: False)
    return remote.Remote(conf, remote.open_session(conf), auth, 'req-1')


def test_one_closed_connection_is_no_outage(server, services):
    server.hang_ups = 1
    assert services.get(remote.NEUTRON, '/ports/1') == {'id': 'found'}


def test_a_service_that_keeps_hanging_up_is_unavailable(server, services):
    server.hang_ups = 9
    with pytest.raises(errors.Unavailable):
        services.get(remote.NEUTRON, '/ports/1')
    assert server.requests == 2
