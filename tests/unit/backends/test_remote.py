"""Our calls to other services, against a server that hangs up when it is told to."""

import http.server
import json
import threading
import uuid
from urllib import parse

import pytest
from keystoneauth1.identity import access

from nova_tags.backends import cloud, keystone, remote
from nova_tags.backends.services import NEUTRON
from nova_tags.model import errors
from nova_tags.providers import registry


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.server.hangs:
            self.server.released.wait()
        elif self.server.requests > self.server.hang_ups:
            status, kind, body = self.server.answer
            self.server.tokens.append(self.headers['X-Auth-Token'])
            if self.server.tokens[-1] == 'revoked':
                status = 401
            self.send_response(status)
            self.send_header('Content-Type', kind)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(('127.0.0.1', 0), Handler) as server:
        server.requests = server.hang_ups = server.hangs = 0
        server.answer = 200, 'application/json', b'{"id": "found"}'
        server.tokens = []
        server.released = threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.fixture
def catalog(server, token):
    url = f'http://127.0.0.1:{server.server_port}'
    return token(*((kind, 'r', 'public', url) for kind in ('network', 'identity')))


@pytest.fixture
def connections(nova_conf):
    return cloud.Cloud(nova_conf())


@pytest.fixture
def services(connections, catalog):
    return remote.Remote(connections, catalog, 'req-1', connections.budget())


def test_one_closed_connection_is_no_outage(server, services):
    server.hang_ups = 1
    assert services.get(NEUTRON, '/ports/1') == {'id': 'found'}


def test_a_service_that_keeps_hanging_up_is_unavailable(server, services):
    server.hang_ups = 9
    with pytest.raises(errors.Unavailable):
        services.get(NEUTRON, '/ports/1')
    assert server.requests == 2


def test_a_request_has_one_deadline_for_all_of_its_calls(server, connections, catalog):
    services = remote.Remote(connections, catalog, 'req-1', cloud.Budget(1))
    server.hangs = True
    for path in ('/ports/1', '/ports/2'):
        with pytest.raises(errors.Unavailable):
            services.get(NEUTRON, path)
    assert server.requests <= 1


def test_a_call_that_times_out_is_not_repeated(server, nova_conf, catalog):
    connections = cloud.Cloud(nova_conf('[ec2_tags]\ntimeout = 1'))
    server.hangs = True
    with pytest.raises(errors.Unavailable):
        remote.Remote(connections, catalog, '', cloud.Budget()).get(NEUTRON, '/ports/1')
    assert server.requests <= 1


def test_the_session_itself_never_sends_anything_twice(server, connections):
    server.hang_ups = 1
    with (
        pytest.raises(errors.Unavailable),
        connections.calling(NEUTRON, cloud.Budget()) as http,
    ):
        http.post(f'http://127.0.0.1:{server.server_port}/')
    assert server.requests == 1


def test_a_probe_asks_afresh(server, services):
    services.get(NEUTRON, '/ports/1')
    server.answer = 404, 'application/json', b'{}'
    assert services.probe(NEUTRON, '/ports/1') is None


@pytest.mark.parametrize(
    ('answer', 'error', 'logged'),
    [
        ((404, 'application/json', b'{}'), errors.BadSignature, ''),
        ((404, 'text/html', b'No such route'), errors.Unavailable, '404'),
        (
            (503, 'application/json', b'{"error": {"message": "Add ec2credential"}}'),
            errors.Unavailable,
            'Add ec2credential',
        ),
    ],
)
def test_only_an_unknown_key_is_a_bad_signature(
    server, connections, catalog, caplog, answer, error, logged
):
    server.answer, connections.login = answer, access.AccessInfoPlugin(catalog)
    with pytest.raises(error):
        credentials = {'access': 'key', 'signature': 'hush'}
        keystone.authenticate(connections, credentials, 'req-1', cloud.Budget())
    assert logged in caplog.text
    assert 'hush' not in caplog.text


@pytest.mark.parametrize('kind', ['image', 'subnet'])
def test_many_ids_are_shared_out_over_short_urls(kind):
    uuids = [str(uuid.uuid4()) for _ in range(500)]
    queries = remote.queries_for(uuids, registry.get(kind).id_query)
    texts = [parse.urlencode(each, True) for each in queries]
    assert max(map(len, texts)) < 1600
    assert all(each in ''.join(texts) for each in uuids)


def test_a_write_is_never_sent_again(server, services):
    server.hang_ups = 1
    with pytest.raises(errors.PartlyDone, match='may have done it'):
        services.change(NEUTRON, 'POST', '/things', {})
    assert server.requests == 1


@pytest.mark.parametrize(
    ('status', 'kind'),
    [(409, remote.RequestRejected), (503, errors.PartlyDone), (307, errors.PartlyDone)],
)
def test_only_a_refusal_shows_that_a_write_was_not_made(server, services, status, kind):
    server.answer = status, 'application/json', b'{"conflict": {"message": "Busy."}}'
    with pytest.raises(kind, match=r'Neutron (says: Busy|gave no usable)'):
        services.change(NEUTRON, 'POST', '/things')
    assert server.requests == 1


def test_a_write_that_was_never_sent_may_be_repeated(server, connections, catalog):
    out_of_time = remote.Remote(connections, catalog, 'req-1', cloud.Budget(0))
    with pytest.raises(errors.Unavailable):
        out_of_time.change(NEUTRON, 'POST', '/things')
    assert server.requests == 0


@pytest.mark.parametrize(
    ('earlier', 'sent'),
    [('good', ['good', 'good']), ('revoked', ['revoked', 'token', 'token'])],
)
def test_an_earlier_token_is_used_until_it_is_refused(
    server, connections, catalog, earlier, sent
):
    services = remote.Remote(
        connections, catalog, 'req-1', connections.budget(), earlier
    )
    for path in ('/ports/1', '/ports/2'):
        assert services.get(NEUTRON, path) == {'id': 'found'}
    assert server.tokens == sent


def test_a_long_list_extends_the_deadline(server, connections, catalog):
    server.answer = 200, 'application/json', json.dumps({'ports': [{}] * 1000}).encode()
    budget = cloud.Budget(30)
    list(
        remote.Remote(connections, catalog, 'req-1', budget).list(NEUTRON, '/ports', {})
    )
    assert budget.seconds > 30
