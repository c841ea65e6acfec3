import pytest
import webob
from oslo_middleware import http_proxy_to_wsgi

from nova_tags.api.aws.auth import address

TRUSTING = '[oslo_middleware]\nenable_proxy_headers_parsing = true\n'


def restored(conf, headers):
    request = webob.Request.blank(
        '/', base_url='http://inner/services/Cloud', headers=headers
    )
    http_proxy_to_wsgi.HTTPProxyToWSGI(None, conf).process_request(request)
    address.restore(request, conf)
    return request.host, request.script_name


@pytest.mark.parametrize(
    'headers',
    [
        {'Host': 'a:8774'},
        {'X-Forwarded-Host': 'a:8774, b'},
        {'Forwarded': 'for=x;host="a:8774", for=y;host=b'},
        {'Forwarded': 'for=x, host=b', 'X-Forwarded-Host': 'a:8774'},
    ],
)
def test_the_clients_own_host_is_found(nova_conf, headers):
    assert restored(nova_conf(TRUSTING), headers) == ('a:8774', '/services/Cloud')


def test_a_proxys_headers_count_only_if_the_operator_says_so(nova_conf):
    assert restored(nova_conf(), {'X-Forwarded-Host': 'a'})[0] == 'inner:80'


def test_the_operator_can_state_the_address(nova_conf):
    conf = nova_conf(TRUSTING + '[ec2_tags]\npublic_endpoint = https://a:8774/ec2/')
    assert restored(conf, {'X-Forwarded-Host': 'a'}) == ('a:8774', '/ec2')
