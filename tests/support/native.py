"""Requests and answers of the native API."""

import pytest

from nova_tags import client


def path(server):
    return f'/os-ec2-tags/instance/{server}'


def batch(servers, **edit):
    return {'resources': [{'type': 'instance', 'id': each} for each in servers], **edit}


def fault(response):
    ((name, details),) = response.json().items()
    assert details['code'] == response.status_code
    assert details['message']
    return response.status_code, name


def refusal(call, *arguments):
    with pytest.raises(client.ClientError) as caught:
        call(*arguments)
    return caught.value.status, caught.value.reason
