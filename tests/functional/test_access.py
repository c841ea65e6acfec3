"""Every route and action, as everyone."""

import json

import pytest
import requests

from tests.support import signing
from tests.support.cloud import ec2_id

WHO = ('no one', 'reader', 'member', 'stranger', 'admin', 'service')
ONE = '/os-ec2-tags/instance/{server}'
BATCH = {'resources': [{'type': 'instance', 'id': '{server}'}], 'set': {'k': 'changed'}}

# The statuses are in the order of WHO. "service" is the member with a service token.
NATIVE = [
    ('GET', '/os-ec2-tags', None, (401, 200, 200, 200, 200, 200)),
    (
        'GET',
        '/os-ec2-tags?all_tenants=1&resource_id={server}',
        None,
        (401, 403, 403, 403, 200, 403),
    ),
    (
        'GET',
        '/os-ec2-tags/summary?resource_type=instance',
        None,
        (401, 200, 200, 200, 200, 200),
    ),
    (
        'GET',
        '/os-ec2-tags/summary?all_tenants=1&resource_id={server}',
        None,
        (401, 403, 403, 403, 200, 403),
    ),
    (
        'GET',
        '/os-ec2-tags/resources?resource_id={server}',
        None,
        (401, 200, 200, 200, 200, 200),
    ),
    ('GET', '/servers?tag-key=k', None, (401, 200, 200, 200, 200, 200)),
    ('GET', '/servers/detail?tag-key=k', None, (401, 200, 200, 200, 200, 200)),
    ('GET', ONE, None, (401, 200, 200, 404, 200, 200)),
    ('PATCH', ONE, {'tags': {'k': 'changed'}}, (401, 403, 200, 404, 200, 200)),
    (
        'PATCH',
        ONE,
        {'tags': {'k': 'changed', 'aws:k': ''}},
        (401, 403, 403, 403, 403, 200),
    ),
    ('GET', f'{ONE}/guest-access', None, (401, 200, 200, 404, 200, 200)),
    ('DELETE', ONE, None, (401, 403, 204, 404, 204, 204)),
    ('POST', '/os-ec2-tags', BATCH, (401, 403, 204, 404, 204, 204)),
    # The rest of the server is missing, so Nova refuses what we let through.
    (
        'POST',
        '/servers',
        {'server': {'ec2_tags': {'aws:k': ''}}},
        (401, 403, 403, 403, 403, 400),
    ),
]
DESCRIBE = [
    'Tags',
    'Instances',
    'Volumes',
    'Snapshots',
    'Images',
    'Regions',
    'AvailabilityZones',
    'Addresses',
    'InstanceStatus',
    'InstanceTypes',
    'NetworkInterfaces',
    'RouteTables',
    'SecurityGroups',
    'Subnets',
    'Vpcs',
]
# Here "service" is the service user itself: EC2 has no service tokens.
EC2 = [
    ('CreateTags', (403, 403, 200, 400, 400, 400)),
    ('DeleteTags', (403, 403, 200, 200, 200, 200)),
    *((f'Describe{what}', (403, 200, 200, 200, 200, 200)) for what in DESCRIBE),
]


@pytest.fixture(scope='module')
def users(cloud, owner, stranger):
    return dict(
        zip(
            WHO,
            [
                None,
                owner.colleague('reader'),
                owner,
                stranger,
                cloud.admin,
                cloud.service,
            ],
            strict=True,
        )
    )


@pytest.mark.parametrize(
    ('method', 'path', 'body', 'statuses'),
    NATIVE,
    ids=lambda v: v if isinstance(v, str) else '',
)
def test_native_routes(sandbox, users, owner, server, method, path, body, statuses):
    tokens = {
        who: {'X-Auth-Token': user.sdk.auth_token}
        for who, user in users.items()
        if user
    }
    tokens['service'] = {
        **tokens['member'],
        'X-Service-Token': users['service'].sdk.auth_token,
    }
    url = f'{sandbox.url("nova")}/v2.1{path.format(server=server)}'
    body = body and json.loads(json.dumps(body).replace('{server}', server))
    for who, status in zip(WHO, statuses, strict=True):
        owner.tags.update('instance', server, {'k': 'confidential'})
        response = requests.request(
            method, url, json=body, headers=tokens.get(who), timeout=60
        )
        assert response.status_code == status, who
        changed = owner.tags.get('instance', server).get('k') != 'confidential'
        assert changed == (method != 'GET' and response.ok), who
        if who == 'stranger' and response.ok:
            assert server not in response.text
            assert 'confidential' not in response.text


@pytest.mark.parametrize(
    ('action', 'statuses'), EC2, ids=lambda v: v if isinstance(v, str) else ''
)
def test_ec2_actions(sandbox, users, owner, server, action, statuses):
    parameters = {'Action': action}
    if writes := not action.startswith('Describe'):
        parameters |= {'ResourceId.1': ec2_id(server), 'Tag.1.Key': 'k'}
    for (who, user), status in zip(users.items(), statuses, strict=True):
        owner.tags.update('instance', server, {'k': 'confidential'})
        unsigned = requests.Request('POST', sandbox.ec2_url, data=parameters)
        response = signing.send(
            signing.sign(user, parameters=parameters) if user else unsigned
        )
        assert response.status_code == status, who
        changed = owner.tags.get('instance', server) != {'k': 'confidential'}
        assert changed == (writes and who == 'member'), who
        sees = who in ('reader', 'member') and action in (
            'DescribeTags',
            'DescribeInstances',
        )
        # Whether its status is listed depends on how far the server has booted.
        if not (who in ('reader', 'member') and action == 'DescribeInstanceStatus'):
            assert (response.ok and ec2_id(server) in response.text) == sees, who
