"""What programs rely on: stable reasons, and the extension's account of itself."""

import importlib.metadata
import uuid

import pytest

from nova_tags import client
from tests.support.cloud import PREFIXES


def test_info_gives_the_limits_that_hold(owner, server):
    info = owner.colleague('reader').tags.info()
    assert info['version'] == importlib.metadata.version('nova-tags')
    assert set(info['resource_types']) == set(PREFIXES)
    most = {str(number): '' for number in range(info['limits']['tags_per_resource'])}
    owner.tags.update('instance', server, most)
    with pytest.raises(client.Refused) as caught:
        owner.tags.update('instance', server, {'one more': ''})
    assert caught.value.reason == 'TagLimitExceeded'


@pytest.mark.parametrize(
    ('call', 'reason'),
    [
        (lambda t, s: t.update('instance', s, {'': ''}), 'InvalidParameterValue'),
        (lambda t, s: t.update('instance', s, {'aws:k': ''}), 'InvalidParameterValue'),
        (lambda t, s: t.get('volume', str(uuid.uuid4())), 'InvalidVolume.NotFound'),
        (lambda t, s: t.get('instance', 'x'), 'InvalidInstanceID.NotFound'),
        (lambda t, s: t.change([('instance', 'x')]), 'InvalidID'),
        (lambda t, s: t.change([('instance', s)] * 1001), 'ResourceCountExceeded'),
        (lambda t, s: t.change([('instance', s)], expect={'k': ''}), 'TagConflict'),
        (lambda t, s: t.summary(key=['k'] * 201), 'FilterLimitExceeded'),
        (lambda t, s: t.summary(all_projects=True), 'UnauthorizedOperation'),
    ],
)
def test_the_clients_errors_carry_the_reason(owner, server, call, reason):
    with pytest.raises(client.Refused) as caught:
        call(owner.tags, server)
    assert caught.value.reason == reason


@pytest.mark.parametrize(
    ('method', 'path', 'reason'),
    [
        ('GET', '/os-ec2-tags?marker=x', 'InvalidPaginationToken'),
        ('GET', '/os-ec2-tags/nothing', 'InvalidAction'),
        ('PUT', '/os-ec2-tags/info', 'InvalidHttpRequest'),
        ('GET', '/servers?tag-key=k&all_tenants=x', 'InvalidParameterValue'),
    ],
)
def test_errors_of_routing_and_paging_have_one_too(owner, method, path, reason):
    (fault,) = owner.compute.request(path, method).json().values()
    assert fault['reason'] == reason
