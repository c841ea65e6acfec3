import datetime
import http.client
import http.server
import ssl
import threading
from urllib import parse

import pytest
import requests
import trustme

from nova_tags.sandbox import clients
from tests.support import signing
from tests.support.cloud import aws_tags, ec2_error, ec2_id
from tests.support.signing import DESCRIBE, outcome, sign, sign_v2_exactly

OK = (200, None)
AUTH_FAILURE = (401, 'AuthFailure')
EXPIRED = (400, 'RequestExpired')
INCOMPLETE = (400, 'IncompleteSignature')
STYLES = [
    ('v4', 'POST'),
    ('v4', 'GET'),
    ('presigned', 'GET'),
    ('v2', 'POST'),
    ('v2', 'GET'),
]
every_style = pytest.mark.parametrize(('style', 'method'), STYLES)


def create(server, value):
    return {
        **DESCRIBE,
        'Action': 'CreateTags',
        'ResourceId.1': ec2_id(server),
        'Tag.1.Key': 'k',
        'Tag.1.Value': value,
    }


def in_seconds(seconds):
    moment = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=seconds)
    return f'{moment:%FT%TZ}'


@every_style
@pytest.mark.parametrize('ending', ['', '/'])
def test_every_way_of_signing_works(sandbox, owner, server, style, method, ending):
    value = 'é 😀+~*&=/%41'
    request = sign(
        owner, style, method, create(server, value), url=sandbox.ec2_url + ending
    )
    assert outcome(request) == OK
    assert owner.tags.get('instance', server) == {'k': value}


@every_style
def test_a_wrong_secret_or_key_is_an_auth_failure(owner, style, method):
    assert outcome(sign(owner, style, method, secret='wrong')) == AUTH_FAILURE
    assert outcome(sign(owner, style, method, access='0' * 32)) == AUTH_FAILURE


@every_style
def test_the_date_must_be_within_15_minutes(owner, style, method):
    ages = {-16 * 60: EXPIRED, -14 * 60: OK, 14 * 60: OK, 16 * 60: EXPIRED}
    assert {
        age: outcome(sign(owner, style, method, age=age, expires=3600)) for age in ages
    } == ages


@every_style
@pytest.mark.parametrize(
    'extra', ['Tag.2.Key=added', 'Tag.1.Value=swapped', 'DryRun=true']
)
def test_unsigned_parameters_are_refused(owner, server, style, method, extra):
    request = sign(owner, style, method, create(server, 'signed'))
    base, _, query = request.url.partition('?')
    request.url = f'{base}?{extra}&{query}'
    assert outcome(request) in (AUTH_FAILURE, (400, 'MalformedQueryString'))
    assert owner.tags.get('instance', server) == {}


def test_a_changed_body_is_refused_whatever_hash_the_request_claims(owner, server):
    headers = {'X-Amz-Content-SHA256': 'UNSIGNED-PAYLOAD'}
    for request in (
        sign(owner, parameters=create(server, 'a'), headers=h) for h in ({}, headers)
    ):
        request.data += '&Tag.2.Key=added'
        assert outcome(request) == AUTH_FAILURE


def test_a_presigned_url_expires(owner):
    assert outcome(sign(owner, 'presigned', 'GET', age=70, expires=60)) == EXPIRED


def test_a_url_that_boto3_presigns_works(owner):
    url = owner.ec2.generate_presigned_url('describe_tags', HttpMethod='GET')
    assert outcome(requests.Request('GET', url)) == OK


@pytest.mark.parametrize(
    ('parameters', 'expected'),
    [
        (lambda: {'Expires': in_seconds(600)}, OK),
        (lambda: {'Expires': in_seconds(-5)}, EXPIRED),
        (lambda: {'Expires': in_seconds(35 * 60)}, EXPIRED),
        (lambda: {'Expires': '2999-01-01T00:00:00Z'}, EXPIRED),
        (lambda: {}, INCOMPLETE),
        (lambda: {'Timestamp': ''}, INCOMPLETE),
        (lambda: {'Timestamp': 'yesterday'}, INCOMPLETE),
        (lambda: {'Timestamp': '0001-01-01T00:00:00+14:00'}, INCOMPLETE),
        (lambda: {'Timestamp': in_seconds(0), 'SignatureVersion': '0'}, AUTH_FAILURE),
        (lambda: {'Timestamp': in_seconds(0), 'SignatureVersion': '1'}, AUTH_FAILURE),
        (lambda: {'Timestamp': in_seconds(0), 'AWSAccessKeyId': 'é\x00'}, AUTH_FAILURE),
    ],
)
def test_version_2_needs_a_live_date_and_no_older_version_passes(
    owner, parameters, expected
):
    assert outcome(sign_v2_exactly(owner, parameters())) == expected


def test_version_4_takes_a_date_header(owner):
    assert outcome(sign(owner, headers={'Date': 'set by the signer'})) == OK


@pytest.mark.parametrize(
    ('header', 'edit', 'expected'),
    [
        ('X-Amz-Date', lambda text: None, INCOMPLETE),
        ('X-Amz-Date', lambda text: '20261399T000000Z', INCOMPLETE),
        ('Authorization', lambda text: 'Basic abc', INCOMPLETE),
        ('Authorization', lambda text: text.replace('host;', ''), INCOMPLETE),
        ('Authorization', lambda text: text.replace('/us-east-1', ''), INCOMPLETE),
        ('Authorization', lambda text: text.replace('SHA256', 'SHA1'), AUTH_FAILURE),
        ('Authorization', lambda text: text + 'é', AUTH_FAILURE),
        ('Authorization', lambda text: None, (403, 'MissingAuthenticationToken')),
        ('Content-Type', lambda text: None, AUTH_FAILURE),
    ],
)
def test_a_damaged_version_4_signature(owner, header, edit, expected):
    request = sign(owner)
    if (edited := edit(request.headers.pop(header))) is not None:
        request.headers[header] = edited
    assert outcome(request) == expected


def test_a_date_or_a_path_that_cannot_be_decoded_is_no_server_error(sandbox, owner):
    request = sign(owner)
    del request.headers['X-Amz-Date']
    request.headers['Date'] = 'Fri, 31 Dec 99999 00:00:00 GMT'
    assert outcome(request) == INCOMPLETE
    assert (
        outcome(sign(owner, url=sandbox.ec2_url + '/%FF', secret='no')) == AUTH_FAILURE
    )


def test_a_deleted_key_stops_working_at_once(project):
    project.ec2.describe_tags()
    user, key = project.sdk.current_user_id, project.keys['access']
    url = f'/users/{user}/credentials/OS-EC2/{key}'
    project.sdk.identity.delete(url, raise_exc=True)
    assert ec2_error(project.ec2.describe_tags)[:2] == AUTH_FAILURE


def test_a_removed_role_takes_effect_at_once_in_other_services(cloud, project):
    user, identity = project.colleague('reader'), cloud.admin.sdk.identity
    assignment = user.project_id, user.sdk.current_user_id, identity.find_role('member')
    (port,) = project.create_ports(1)
    tagging = {'Resources': [ec2_id(port, 'network-interface')], 'Tags': [{'Key': 'a'}]}
    identity.assign_project_role_to_user(*assignment)
    user.ec2.create_tags(**tagging)
    identity.unassign_project_role_from_user(*assignment)
    assert ec2_error(user.ec2.create_tags, **tagging)[1] == 'UnauthorizedOperation'
    assert user.ec2.describe_network_interfaces()['NetworkInterfaces']


def test_no_signature_or_secret_reaches_the_log(sandbox, owner):
    request = sign(owner, 'presigned', 'GET')
    request_id = signing.send(request).headers['x-amzn-RequestId']
    log = sandbox.log_file('nova').read_text()
    (line,) = (each for each in log.splitlines() if f'request_id={request_id}' in each)
    assert f'action=DescribeTags project={owner.project_id} status=200 time=' in line
    assert parse.parse_qs(request.url)['X-Amz-Signature'][0] not in log
    assert owner.keys['secret'] not in log


@pytest.mark.parametrize(
    'action', ['describe_availability_zones', 'describe_instances']
)
def test_a_request_that_reads_a_cell_still_logs_as_its_caller(
    sandbox, owner, server, action
):
    owner.wait_for_server(server)
    request_id = getattr(owner.ec2, action)()['ResponseMetadata']['RequestId']
    log = sandbox.log_file('nova').read_text()
    (line,) = (each for each in log.splitlines() if f'request_id={request_id}' in each)
    assert f'{request_id} {owner.sdk.current_user_id} {owner.project_id}' in line


@pytest.mark.parametrize('version', ['v4', 'v2'])
def test_the_longest_tags_fit(sandbox, owner, server, version):
    tags = {chr(0x4E00 + n) * 128: '漢' * 256 for n in range(50)}
    ec2 = clients.ec2(sandbox.ec2_url, owner.keys, signature_version=version)
    ec2.create_tags(Resources=[ec2_id(server)] * 1000, Tags=aws_tags(tags))
    assert owner.tags.get('instance', server) == tags


def test_a_body_past_the_limit_is_refused_unread(sandbox):
    connection = http.client.HTTPConnection(
        '127.0.0.1', sandbox.port('nova'), timeout=30
    )
    connection.request(
        'POST', '/services/Cloud', headers={'Content-Length': str(2**40)}
    )
    response = connection.getresponse()
    assert response.status == 413
    assert b'RequestEntityTooLarge' in response.read()


@pytest.fixture
def tls_proxy(sandbox, tmp_path):
    """Serve nova-api over TLS below /compute, as a production proxy does."""

    class Forwarder(http.server.BaseHTTPRequestHandler):
        def forward(self):
            headers = dict(self.headers)
            headers['X-Forwarded-Host'] = headers.pop('Host')
            headers |= {'X-Forwarded-Proto': 'https', 'X-Forwarded-Prefix': '/compute'}
            body = self.rfile.read(int(headers.get('Content-Length', 0)))
            backend = http.client.HTTPConnection('127.0.0.1', sandbox.port('nova'))
            backend.request(
                self.command, self.path.removeprefix('/compute'), body, headers
            )
            answer = backend.getresponse()
            self.send_response(answer.status)
            self.end_headers()
            self.wfile.write(answer.read())

        do_GET = do_POST = forward

    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / 'ca.pem')
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert('127.0.0.1').configure_cert(context)
    with http.server.HTTPServer(('127.0.0.1', 0), Forwarder) as proxy:
        proxy.socket = context.wrap_socket(proxy.socket, server_side=True)
        threading.Thread(target=proxy.serve_forever).start()
        yield (
            f'https://127.0.0.1:{proxy.server_port}/compute/services/Cloud',
            tmp_path / 'ca.pem',
        )
        proxy.shutdown()


def test_signatures_hold_behind_a_tls_proxy_with_a_path_prefix(owner, tls_proxy):
    url, authority = tls_proxy
    with requests.Session() as session:
        for style, method in STYLES:
            request = sign(owner, style, method, url=url).prepare()
            assert session.send(request, verify=str(authority)).status_code == 200, (
                style
            )


@pytest.mark.parametrize(
    ('start', 'expected'),
    [
        ('a=', (403, 'MissingAuthenticationToken')),
        ('Signature=', (413, 'RequestEntityTooLarge')),
    ],
)
def test_a_large_body_needs_a_header_that_claims_to_sign_it(sandbox, start, expected):
    body = start + '%41' * 1_700_000
    assert outcome(requests.Request('POST', sandbox.ec2_url, data=body)) == expected


def test_the_log_names_what_tools_ask_for_and_what_was_checked(sandbox, owner):
    def logged(request):
        request_id = signing.send(request).headers['x-amzn-RequestId']
        lines = sandbox.log_file('nova').read_text().splitlines()
        return '\n'.join(each for each in lines if request_id in each)

    assert 'action=RunInstances ' in logged(
        sign(owner, parameters={'Action': 'RunInstances'})
    )
    assert 'action=- ' in logged(sign(owner, parameters={'Action': 'a\nb'}))
    where = f"host '127.0.0.1:{sandbox.port('nova')}' and path '/services/Cloud'"
    assert where in logged(sign(owner, secret='wrong'))
