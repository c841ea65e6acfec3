"""EC2 requests made by hand, signed by botocore."""

import datetime
from unittest import mock
from urllib import parse
from xml.etree import ElementTree

import requests
from botocore import auth, awsrequest, credentials

DESCRIBE = {'Action': 'DescribeTags', 'Version': '2016-11-15'}
FORM = {'Content-Type': 'application/x-www-form-urlencoded; charset=utf-8'}


def sign(
    user,
    style='v4',
    method='POST',
    parameters=DESCRIBE,
    *,
    url=None,
    age=0,
    expires=60,
    headers=None,
    **keys,
):
    """Return a request signed ``age`` seconds ago, to send or to tamper with."""
    keys = {**user.keys, **keys}
    login = credentials.Credentials(keys['access'], keys['secret'])
    signer = {
        'v2': auth.SigV2Auth(login),
        'v4': auth.SigV4Auth(login, 'ec2', 'us-east-1'),
        'presigned': auth.SigV4QueryAuth(login, 'ec2', 'us-east-1', expires),
    }[style]
    url = url or user.cloud.sandbox.ec2_url
    if method == 'GET':
        request = awsrequest.AWSRequest(method, url, headers, params=dict(parameters))
    else:
        request = awsrequest.AWSRequest(
            method, url, {**FORM, **(headers or {})}, data=dict(parameters)
        )
    moment = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=age)
    # Where botocore 1.35, of the previous OpenStack release, reads the time.
    older_clock = mock.Mock(wraps=datetime, **{'datetime.utcnow.return_value': moment})
    with (
        mock.patch.object(auth, 'get_current_datetime', lambda: moment, create=True),
        mock.patch.object(auth, 'datetime', older_clock),
        mock.patch.object(auth.time, 'gmtime', return_value=moment.timetuple()),
    ):
        signer.add_auth(request)
    prepared = request.prepare()
    plain_headers = {k: v for k, v in prepared.headers.items() if k != 'Content-Length'}
    return requests.Request(method, prepared.url, plain_headers, data=prepared.body)


def sign_v2_exactly(user, parameters):
    """Sign these very parameters: botocore would add a Timestamp and a version."""
    url = user.cloud.sandbox.ec2_url
    signer = auth.SigV2Auth(
        credentials.Credentials(user.keys['access'], user.keys['secret'])
    )
    parameters = {
        **DESCRIBE,
        'AWSAccessKeyId': user.keys['access'],
        'SignatureVersion': '2',
        'SignatureMethod': 'HmacSHA256',
        **parameters,
    }
    text, signature = signer.calc_signature(
        awsrequest.AWSRequest('GET', url), parameters
    )
    return requests.Request(
        'GET', f'{url}?{text}&Signature={parse.quote(signature, "")}'
    )


def send(request):
    with requests.Session() as session:
        return session.send(request.prepare(), timeout=120)


def outcome(request):
    """Return the status and the error code, if any."""
    response = send(request)
    return response.status_code, ElementTree.fromstring(response.content).findtext(
        'Errors/Error/Code'
    )
