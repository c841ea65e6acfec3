"""Requests of the shape that euca2ools 3.4 sends. It needs Python 2, so is not run."""

import datetime
import hashlib
import hmac
import http.client
from urllib import parse
from xml.etree import ElementTree

import pytest

from tests.clients import support

VERSION = '2015-10-01'
NAMESPACES = {'': f'http://ec2.amazonaws.com/doc/{VERSION}/'}
# Given no region, it makes one up from its process id.
REGION = 'undefined-4242'


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def authorization(keys, path, headers):
    moment = headers['X-Amz-Date']
    scope = f'{moment[:8]}/{REGION}/ec2/aws4_request'
    signed = sorted((name.lower(), value) for name, value in headers.items())
    names = ';'.join(name for name, _ in signed)
    lines = ''.join(f'{name}:{value}\n' for name, value in signed)
    request = f'POST\n{path}\n\n{lines}\n{names}\n{headers["X-Amz-Content-SHA256"]}'
    statement = f'AWS4-HMAC-SHA256\n{moment}\n{scope}\n{sha256(request)}'
    digest = f'AWS4{keys["secret"]}'.encode()
    for part in [*scope.split('/'), statement]:
        digest = hmac.digest(digest, part.encode(), 'sha256')
    return (
        f'AWS4-HMAC-SHA256 Credential={keys["access"]}/{scope}, '
        f'SignedHeaders={names}, Signature={digest.hex()}'
    )


@pytest.fixture
def euca(sandbox, project):
    url = parse.urlsplit(sandbox.ec2_url)

    def send(action, parameters, status=200):
        fields = {**parameters, 'Action': action, 'Version': VERSION}
        # Its order is arbitrary: here a value precedes its key, and Tag.2 Tag.1.
        body = parse.urlencode(sorted(fields.items(), reverse=True))
        headers = {
            'Accept': '*/*',
            'Accept-Encoding': 'gzip, deflate',
            'Content-Length': str(len(body)),
            'Content-Type': 'application/x-www-form-urlencoded',
            'Host': url.netloc,
            'X-Amz-Content-SHA256': sha256(body),
            'X-Amz-Date': f'{datetime.datetime.now(datetime.UTC):%Y%m%dT%H%M%SZ}',
        }
        headers['Authorization'] = authorization(project.keys, url.path, headers)
        connection = http.client.HTTPConnection(url.netloc, timeout=60)
        connection.request('POST', url.path, body, headers)
        response = connection.getresponse()
        answer = response.read()
        connection.close()
        assert response.status == status, answer
        return ElementTree.fromstring(answer)

    return send


def items(element, path, *fields):
    return [
        tuple(item.findtext(field, namespaces=NAMESPACES) for field in fields)
        for item in element.findall(f'{path}/item', NAMESPACES)
    ]


def test_create_tags_sends_an_empty_value_for_a_bare_key(euca, server):
    euca(
        'CreateTags',
        {
            'ResourceId.1': server.id,
            'Tag.1.Key': 'note',
            'Tag.1.Value': 'a b+c&d=<e>/~*',
            'Tag.2.Key': 'bare',
            'Tag.2.Value': '',
        },
    )

    assert server.tags == {'note': 'a b+c&d=<e>/~*', 'bare': ''}


def test_delete_tags_tells_no_value_from_an_empty_one(euca, project):
    server = support.Server.create(project, {'bare': 'a', 'full': 'b', 'empty': ''})

    euca(
        'DeleteTags',
        {
            'ResourceId.1': server.id,
            'Tag.1.Key': 'bare',
            'Tag.2.Key': 'full',
            'Tag.2.Value': '',
            'Tag.3.Key': 'empty',
            'Tag.3.Value': '',
        },
    )

    assert server.tags == {'full': 'b'}


def test_describe_tags_merges_a_repeated_filter(euca, project):
    server = support.Server.create(project, {'a': '1', 'b': '', 'c': '3'})

    answer = euca(
        'DescribeTags',
        {'Filter.1.Name': 'key', 'Filter.1.Value.1': 'a', 'Filter.1.Value.2': 'b'},
    )

    assert items(answer, 'tagSet', 'resourceType', 'resourceId', 'key', 'value') == [
        ('instance', server.id, 'a', '1'),
        ('instance', server.id, 'b', ''),
    ]


def test_describe_instances_has_the_elements_that_it_cannot_do_without(euca, fleet):
    answer = euca(
        'DescribeInstances', {'Filter.1.Name': 'tag:role', 'Filter.1.Value.1': 'd*'}
    )

    (reservation,) = answer.findall('reservationSet/item', NAMESPACES)
    assert reservation.findtext('reservationId', namespaces=NAMESPACES)
    assert reservation.find('groupSet', NAMESPACES) is not None
    ((found, launched),) = items(
        reservation, 'instancesSet', 'instanceId', 'launchTime'
    )
    assert found == fleet.prod_db.id
    assert datetime.datetime.fromisoformat(launched)
    tags = items(reservation, 'instancesSet/item/tagSet', 'key', 'value')
    assert dict(tags) == fleet.prod_db.tags


def test_describe_instances_has_a_reservation_set_even_when_empty(euca):
    answer = euca('DescribeInstances', {})

    assert len(answer.find('reservationSet', NAMESPACES)) == 0


def test_error_code_is_where_it_looks(euca):
    parameters = {'ResourceId.1': f'i-{0:017}', 'Tag.1.Key': 'a', 'Tag.1.Value': 'b'}

    answer = euca('CreateTags', parameters, status=400)

    assert answer.findtext('Errors/Error/Code') == 'InvalidInstanceID.NotFound'
