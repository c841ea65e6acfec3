"""What we hand to Keystone is what botocore signed, as Keystone's signer reads it."""

import types
from unittest import mock

import pytest
import webob
from keystoneclient.contrib.ec2 import utils

from nova_tags.api.aws import faults, form
from nova_tags.api.aws.auth import signature
from tests.support.signing import DESCRIBE, sign

URL = 'http://127.0.0.1:1/services/Cloud'
USER = types.SimpleNamespace(keys={'access': 'key', 'secret': 'hush'})
PARAMETERS = {**DESCRIBE, 'Filter.1.Name': 'é 😀+~*&=/%41'}
every_style = pytest.mark.parametrize(
    'style',
    [
        ('v4', 'POST'),
        ('v4', 'GET'),
        ('presigned', 'GET'),
        ('v2', 'POST'),
        ('v2', 'GET'),
    ],
    ids='-'.join,
)


def read(signed):
    body = signed.data.encode() if signed.data else b''
    request = webob.Request.blank(
        signed.url, method=signed.method, headers=signed.headers
    )
    return signature.read(request, body)


def refusal(signed):
    with pytest.raises(faults.Fault) as caught:
        dict(read(signed).message.parameters)
    return caught.value.code


@every_style
def test_the_signature_can_be_checked_and_the_message_is_the_callers(style):
    found = read(sign(USER, *style, PARAMETERS, url=URL))
    credentials = found.credentials
    assert utils.Ec2Signer('hush').generate(credentials) == credentials['signature']
    assert dict(found.message.parameters) == PARAMETERS
    assert credentials['signature'] not in repr(found)


@every_style
@pytest.mark.parametrize('minutes', [-16, 16])
def test_a_request_from_another_time_is_refused(style, minutes):
    assert refusal(sign(USER, *style, url=URL, age=60 * minutes)) == 'RequestExpired'


def test_only_signed_headers_reach_the_protocol():
    signed = sign(USER, url=URL, headers={'X-Signed': 'yes'})
    signed.headers['X-Added'] = 'later'
    headers = read(signed).message.headers
    assert headers['x-signed'] == 'yes'
    assert 'x-added' not in headers


def test_a_body_that_is_no_form_is_handed_on_whole():
    kind = {'Content-Type': 'application/x-amz-json-1.1'}
    signed = sign(USER, url=URL, headers=kind)
    signed.data = '{"a": "%FF"}'
    message = read(signed).message
    assert (dict(message.parameters), message.body) == ({}, b'{"a": "%FF"}')


@pytest.mark.parametrize(
    ('style', 'more', 'code'),
    [
        (('v4', 'POST'), '?DryRun=true', 'AuthFailure'),
        (('v4', 'GET'), '&AWSAccessKeyId=other', 'AuthFailure'),
        (('v2', 'GET'), '&Action=DeleteTags', 'MalformedQueryString'),
        (('v2', 'GET'), '&Expires=2000-01-01', 'IncompleteSignature'),
    ],
)
def test_what_keystone_would_overlook_is_refused(style, more, code):
    signed = sign(USER, *style, url=URL)
    signed.url += more
    assert refusal(signed) == code


def test_a_body_that_a_header_signs_is_not_decoded_until_it_is_asked_for():
    signed = sign(USER, url=URL)
    signed.data = 'a=' + '%41' * 1_700_000
    with mock.patch.object(form, 'decode', wraps=form.decode) as decode:
        message = read(signed).message
        assert decode.call_args_list == [mock.call(b'')]
    with pytest.raises(faults.Fault, match='A parameter can have at most'):
        dict(message.parameters)
