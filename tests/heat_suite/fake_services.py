"""Answers for the calls that we make and stock Heat does not.

Heat's tests have no cloud, and mock only what stock Heat calls. Nothing of ours is
replaced here: these stand in for Keystone, Nova and Neutron.
"""

import collections
import json
import re
import time
from unittest import mock
from urllib import parse

import requests
from heat.tests import fakes
from heat.tests.openstack.nova import fakes as nova_fakes
from keystoneauth1 import access, fixture, session, token_endpoint

from nova_tags.model import protocol

DEFAULT_NETWORK = {'id': 'default', 'name': 'default', 'subnets': ['s'], 'shared': True}
ZONES = {
    'availabilityZoneInfo': [{'zoneName': 'nova', 'zoneState': {'available': True}}]
}

# By the resource's path. Heat's tests reuse ids, so each starts with none.
tags = collections.defaultdict(dict)


def install():
    token = fixture.V3Token()
    token.add_service('compute').add_standard_endpoints(
        public='http://127.0.0.1', region='RegionOne'
    )
    login = access.create(body=token)
    # The two kinds of login in Heat's tests, neither of which has a catalog.
    token_endpoint.Token.get_access = lambda *_: login
    fakes.FakeAccessInfo.service_catalog = login.service_catalog
    nova_fakes.FakeSessionClient.get_os_availability_zone = lambda *_, **__: (
        200,
        ZONES,
    )
    requests.adapters.HTTPAdapter.send = _send
    # It would pause for 1.5 s in all as it retries a call that nothing answers.
    session.time = mock.Mock(wraps=time, sleep=lambda _: None)
    # No other way out either: the tests name hosts that are made up.
    mock.patch('socket.getaddrinfo', side_effect=OSError('no network')).start()


def answer_through_mocks(test):
    """Some tests replace the whole of Neutron's client."""
    if neutron := getattr(test, 'mockclient', None):
        neutron.show_network.return_value = {'network': DEFAULT_NETWORK}


def _send(_, request, **options):
    response = requests.Response()
    response._content = json.dumps(_answer(request)).encode()
    response.status_code, response.request, response.url = 200, request, request.url
    response.headers.update({'Content-Type': 'application/json'})
    response.headers[protocol.MARK_HEADER] = '1'
    return response


def _answer(request):
    path = parse.urlsplit(request.url).path
    call = f'{request.method} {path}'
    if re.fullmatch(r'(GET|PATCH) .*/os-ec2-tags/[^/]+/[^/]+', call):
        changed = tags[path] | json.loads(request.body or '{"tags": {}}')['tags']
        tags[path] = {key: value for key, value in changed.items() if value is not None}
        return {'tags': tags[path]}
    if re.fullmatch(r'GET .*/os-ec2-tag-policies', call):
        return {'policies': []}
    if re.fullmatch(r'GET .*/os-availability-zone', call):
        return ZONES
    if re.fullmatch(r'GET .*/networks', call) and 'fields=shared' in request.url:
        return {'networks': [DEFAULT_NETWORK]}
    if found := re.fullmatch(r'GET .*/networks/([^/]+)', call):
        return {'network': {**DEFAULT_NETWORK, 'id': found[1]}}
    raise requests.ConnectionError(f'Nothing answers {call}')
