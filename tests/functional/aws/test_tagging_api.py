"""The Resource Groups Tagging API and STS, on EC2's URL."""

import json

import pytest
import requests
from botocore import auth, awsrequest, credentials

from nova_tags.sandbox import clients
from tests.support import signing
from tests.support.cloud import ec2_error, ec2_id

TAGGING = 'resourcegroupstaggingapi'
KIND = 'network-interface'
INVALID = 'InvalidParameterException'


def arn(user, uuid, kind=KIND):
    account = '' if kind in ('image', 'snapshot') else user.project_id
    return f'arn:aws:ec2:RegionOne:{account}:{kind}/{ec2_id(uuid, kind)}'


def found(api, **arguments):
    pages = api.get_paginator('get_resources').paginate(**arguments)
    return [each['ResourceARN'] for each in pages.search('ResourceTagMappingList')]


def test_every_type_is_tagged_found_and_untagged(project):
    api, made = project.aws(TAGGING), project.create_one_of_each()
    arns = [arn(project, uuid, kind) for kind, uuid in sorted(made.items())]
    assert found(api) == []
    assert not api.tag_resources(ResourceARNList=arns, Tags={'a': 'é😀', 'b': ''})[
        'FailedResourcesMap'
    ]
    assert project.tags.get('elastic-ip', made['elastic-ip']) == {'a': 'é😀', 'b': ''}
    assert found(api) == found(api, ResourcesPerPage=3) == arns
    assert sorted(found(api, ResourceARNList=arns)) == sorted(arns)
    assert found(api, ResourceTypeFilters=['ec2:vpc', 's3']) == [
        arn(project, made['vpc'], 'vpc')
    ]
    assert api.get_tag_keys()['TagKeys'] == ['a', 'b']
    assert api.get_tag_values(Key='a')['TagValues'] == ['é😀']
    api.untag_resources(ResourceARNList=arns[1:], TagKeys=['a', 'b', 'absent'])
    assert found(api) == arns[:1]


def test_filters_are_literal_and_pages_keep_a_resource_whole(project):
    api, ports = project.aws(TAGGING), sorted(project.create_ports(4))
    for port, env in zip(ports, ['prod', 'dev', '*', 'gone'], strict=True):
        project.tags.update(
            KIND, port, {'env': env, **dict.fromkeys(map(str, range(39)), '')}
        )
    project.sdk.network.delete_port(ports.pop())
    prod, dev, star = (arn(project, each) for each in ports)
    assert found(api, TagFilters=[{'Key': 'env', 'Values': ['*']}]) == [star]
    assert found(
        api, TagFilters=[{'Key': 'env', 'Values': ['dev', 'prod']}, {'Key': '0'}]
    ) == [prod, dev]
    assert found(api, TagFilters=[{'Key': 'e*'}]) == []
    pages = api.get_paginator('get_resources').paginate(TagsPerPage=100)
    assert [len(each['ResourceTagMappingList']) for each in pages] == [2, 1]
    assert api.get_tag_values(Key='env')['TagValues'] == ['*', 'dev', 'prod']


def test_a_write_does_what_it_can_and_names_the_rest(project, stranger):
    good, full = project.create_ports(2)
    (theirs,) = stranger.create_ports(1)
    project.tags.update(KIND, full, dict.fromkeys(map(str, range(50)), ''))
    missing = 'InvalidNetworkInterfaceID.NotFound'
    expected = {
        arn(project, full): 'TagLimitExceeded',
        arn(stranger, theirs): missing,
        arn(project, theirs): missing,
        'arn:aws:s3:::bucket': INVALID,
    }
    as_custodian_writes_it = f'arn:aws:ec2:us-east-1::{KIND}/{ec2_id(good, KIND)}'
    failed = project.aws(TAGGING).tag_resources(
        ResourceARNList=[as_custodian_writes_it, *expected], Tags={'k': 'v'}
    )['FailedResourcesMap']
    assert {name: each['ErrorCode'] for name, each in failed.items()} == expected
    assert (project.tags.get(KIND, good), stranger.tags.get(KIND, theirs)) == (
        {'k': 'v'},
        {},
    )
    assert found(stranger.aws(TAGGING), ResourceARNList=[arn(project, good)]) == []


@pytest.mark.parametrize(
    ('action', 'arguments'),
    [
        ('tag_resources', {'ResourceARNList': ['a'] * 21, 'Tags': {'k': ''}}),
        ('tag_resources', {'ResourceARNList': ['a'], 'Tags': {'aws:k': ''}}),
        ('get_resources', {'ResourceARNList': ['a']}),
        ('get_resources', {'ResourceARNList': ['a'], 'TagFilters': [{'Key': 'k'}]}),
        ('get_resources', {'ResourcesPerPage': 101}),
        ('get_resources', {'PaginationToken': '?'}),
    ],
)
def test_bad_input(owner, action, arguments):
    call = getattr(owner.aws(TAGGING), action)
    assert ec2_error(call, **arguments)[:2] == (400, INVALID)


def test_refusals_of_the_caller_are_in_each_protocols_form(sandbox, owner):
    def forged(service):
        return clients.aws(service, sandbox.ec2_url, {**owner.keys, 'secret': 'wrong'})

    assert ec2_error(forged(TAGGING).get_tag_keys)[1] == 'UnrecognizedClientException'
    assert ec2_error(forged('sts').get_caller_identity)[:2] == (
        403,
        'InvalidClientTokenId',
    )
    reader = owner.colleague('reader').aws(TAGGING)
    error = ec2_error(reader.untag_resources, ResourceARNList=['a'], TagKeys=['k'])
    assert error[1] == 'AccessDeniedException'
    assert ec2_error(owner.aws('sts').get_session_token)[1] == 'InvalidAction'


def test_the_action_and_the_body_must_both_be_signed(sandbox, owner):
    def outcome(signed_action, action, body='{}'):
        headers = {'Content-Type': 'application/x-amz-json-1.1'}
        prefix = 'ResourceGroupsTaggingAPI_20170126.'
        headers |= {'X-Amz-Target': prefix + signed_action} if signed_action else {}
        request = awsrequest.AWSRequest('POST', sandbox.ec2_url, headers, data='{}')
        login = credentials.Credentials(owner.keys['access'], owner.keys['secret'])
        auth.SigV4Auth(login, 'tagging', 'r').add_auth(request)
        sent = {**request.headers, 'X-Amz-Target': prefix + action}
        answer = signing.send(
            requests.Request('POST', sandbox.ec2_url, sent, data=body)
        )
        return json.loads(answer.content).get('__type')

    assert outcome('GetTagKeys', 'GetTagKeys') is None
    assert outcome(None, 'GetTagKeys') == 'IncompleteSignatureException'
    assert outcome('GetTagKeys', 'GetResources') == 'UnrecognizedClientException'
    assert outcome('GetTagKeys', 'GetTagKeys', '{ }') == 'UnrecognizedClientException'
    assert outcome('Other', 'Other') == 'UnknownOperationException'


def test_anyone_with_a_key_can_ask_who_they_are(owner):
    reader = owner.colleague('reader')
    identity = reader.aws('sts').get_caller_identity()
    name = reader.sdk.config.config['auth']['username']
    assert (identity['Account'], identity['UserId'], identity['Arn']) == (
        owner.project_id,
        reader.sdk.current_user_id,
        f'arn:aws:iam::{owner.project_id}:user/{name}',
    )
