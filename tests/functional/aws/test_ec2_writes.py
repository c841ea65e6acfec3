"""CreateTags, DeleteTags and the envelope, as AWS defines them."""

from xml.etree import ElementTree

import pytest

from tests.support import signing
from tests.support.cloud import aws_tags, ec2_error, ec2_id

INVALID_VALUE = (400, 'InvalidParameterValue')
UNKNOWN = ['i-0123456789abcdef0', 'i-0123456789abcdef1']
FULL = {f'k{n}': '' for n in range(50)}


@pytest.fixture
def target(server):
    return [ec2_id(server)]


@pytest.fixture
def held(owner, server):
    return lambda: owner.tags.get('instance', server)


@pytest.mark.parametrize(
    'tags',
    [
        {'k' * 128: 'v' * 256},
        {'k': 'é漢' * 128},
        {'😀' * 128: '😀' * 256},
        {'aws_account': 'aws:value'},
        {'k': 'é 漢 # ! ? [a] {b} "c" \'d\' * \\ & <e> ]]>'},
        {'env': 'a', 'Env': 'b'},
        {' k ': ' v ', 'k': 'v', ' ': ' '},
        {'k': 'line\r\nfeed\ttab'},
        {'k': ''},
        {'010': 'True'},
    ],
    ids=lambda tags: ascii(tags)[:30],
)
def test_tags_come_back_exactly(owner, target, tags):
    owner.ec2.create_tags(Resources=target, Tags=aws_tags(tags))
    assert {
        tag['Key']: tag['Value'] for tag in owner.ec2.describe_tags()['Tags']
    } == tags


@pytest.mark.parametrize(
    'bad',
    [
        {'Key': 'k' * 129, 'Value': ''},
        {'Key': 'k', 'Value': 'v' * 257},
        {'Key': '', 'Value': 'v'},
        {'Value': 'v'},
        {'Key': 'aws:k', 'Value': ''},
        {'Key': 'AWS:k', 'Value': ''},
        {'Key': 'aWs:k', 'Value': ''},
        {'Key': 'k', 'Value': '\x01'},
        {'Key': 'good', 'Value': 'twice'},
    ],
    ids=lambda tag: ascii(tag)[:30],
)
def test_one_bad_tag_fails_the_whole_call(owner, target, held, bad):
    tags = [{'Key': 'good', 'Value': ''}, bad]
    assert (
        ec2_error(owner.ec2.create_tags, Resources=target, Tags=tags)[:2]
        == INVALID_VALUE
    )
    assert held() == {}


def test_a_key_is_overwritten_and_an_absent_value_is_empty(owner, target, held):
    owner.ec2.create_tags(Resources=target, Tags=aws_tags({'a': '1', 'b': '2'}))
    owner.ec2.create_tags(Resources=target, Tags=[{'Key': 'a'}])
    assert held() == {'a': '', 'b': '2'}


def test_fifty_tags_counted_after_merging_and_without_reserved_ones(
    owner, servers, target, held
):
    owner.with_service_token().update('instance', servers[0], {'aws:k': ''})
    owner.ec2.create_tags(Resources=target, Tags=aws_tags(FULL))
    owner.ec2.create_tags(Resources=target, Tags=aws_tags({'k0': 'new'}))
    both = list(map(ec2_id, servers))
    for resources, tags in [(both, {'extra': ''}), (both[1:], {**FULL, 'extra': ''})]:
        error = ec2_error(
            owner.ec2.create_tags, Resources=resources, Tags=aws_tags(tags)
        )
        assert error[:2] == (400, 'TagLimitExceeded')
    assert held() == {**FULL, 'k0': 'new', 'aws:k': ''}
    assert owner.tags.get('instance', servers[1]) == {}


def test_a_call_needs_tags_and_from_1_to_1000_resources(owner, target):
    assert (
        ec2_error(owner.ec2.create_tags, Resources=target, Tags=[])[:2] == INVALID_VALUE
    )
    for call in (owner.ec2.create_tags, owner.ec2.delete_tags):
        tags = aws_tags({'k': ''})
        _, code, message = ec2_error(call, Resources=[], Tags=tags)
        assert code == 'MissingParameter'
        assert 'resourceIdSet' in message
        assert (
            ec2_error(call, Resources=target * 1001, Tags=tags)[1]
            == 'ResourceCountExceeded'
        )


@pytest.mark.parametrize('malformed', ['junk', 'i-123', 'igw-0123456789abcdef0', ''])
def test_a_malformed_id_is_an_invalid_id(owner, target, held, malformed):
    for call in (owner.ec2.create_tags, owner.ec2.delete_tags):
        error = ec2_error(
            call, Resources=[*target, malformed], Tags=aws_tags({'k': ''})
        )
        assert error == (400, 'InvalidID', f"The ID '{malformed}' is not valid")
    assert held() == {}


def test_missing_ids_are_all_named_and_the_rest_stay_untagged(owner, target, held):
    assert ec2_error(
        owner.ec2.create_tags, Resources=target + UNKNOWN, Tags=aws_tags({'k': ''})
    ) == (
        400,
        'InvalidInstanceID.NotFound',
        f"The instance IDs '{UNKNOWN[0]}, {UNKNOWN[1]}' do not exist",
    )
    assert held() == {}


@pytest.mark.parametrize('outsider', ['stranger', 'admin'])
def test_another_projects_id_is_like_one_that_does_not_exist(
    cloud, owner, stranger, server, target, held, outsider
):
    owner.tags.update('instance', server, {'k': 'v'})
    ec2 = (stranger if outsider == 'stranger' else cloud.admin).ec2
    error = ec2_error(ec2.create_tags, Resources=target, Tags=aws_tags({'k': 'x'}))
    assert error[1] == 'InvalidInstanceID.NotFound'
    assert ec2_error(ec2.describe_instances, InstanceIds=target)[1] == error[1]
    ec2.delete_tags(Resources=target)
    assert not ec2.describe_tags(Filters=[{'Name': 'resource-id', 'Values': target}])[
        'Tags'
    ]
    assert held() == {'k': 'v'}


def test_even_a_service_user_cannot_write_reserved_keys_here(cloud):
    image = [ec2_id(cloud.image, 'image')]
    error = ec2_error(
        cloud.service.ec2.create_tags, Resources=image, Tags=aws_tags({'aws:k': ''})
    )
    assert error[:2] == INVALID_VALUE


def test_a_dry_run_only_asks_policy(owner, server, target, held):
    owner.tags.update('instance', server, {'k': 'v'})
    reader = owner.colleague('reader')
    arguments = {'Resources': target, 'Tags': aws_tags({'k': 'v', 'new': ''})}
    for action in ('create_tags', 'delete_tags'):
        error = ec2_error(getattr(owner.ec2, action), DryRun=True, **arguments)
        assert error[:2] == (412, 'DryRunOperation')
        for dry_run in (True, False):
            error = ec2_error(getattr(reader.ec2, action), DryRun=dry_run, **arguments)
            assert error[:2] == (403, 'UnauthorizedOperation')
    assert ec2_error(reader.ec2.describe_instances, DryRun=True)[0] == 412
    assert held() == {'k': 'v'}
    owner.ec2.delete_tags(DryRun=False, **arguments)
    assert held() == {}


@pytest.mark.parametrize(
    ('tags', 'left'),
    [
        ([], []),
        ([{'Key': 'full'}], ['empty']),
        ([{'Key': 'full', 'Value': 'v'}], ['empty']),
        ([{'Key': 'full', 'Value': ''}, {'Key': 'empty', 'Value': ''}], ['full']),
        ([{'Key': 'full', 'Value': 'other'}], ['empty', 'full']),
        ([{'Key': 'absent'}], ['empty', 'full']),
        ([{'Key': '*'}, {'Key': 'full', 'Value': '?'}], ['empty', 'full']),
        ([{'Key': f'k{n}'} for n in range(999)] + [{'Key': 'full'}], ['empty']),
    ],
)
def test_what_delete_tags_removes(owner, server, target, held, tags, left):
    owner.with_service_token().update(
        'instance', server, {'aws:k': '', 'empty': '', 'full': 'v'}
    )
    owner.ec2.delete_tags(Resources=target + UNKNOWN, Tags=tags)
    assert sorted(held()) == ['aws:k', *left]


@pytest.mark.parametrize(
    'bad',
    [[{'Key': 'aws:k'}], [{'Key': 'AwS:k'}], [{'Value': 'v'}], [{'Key': 'x'}] * 1000],
)
def test_a_bad_removal_leaves_the_other_keys(owner, server, target, held, bad):
    owner.tags.update('instance', server, {'k': 'v'})
    error = ec2_error(
        owner.ec2.delete_tags, Resources=target, Tags=[{'Key': 'k'}, *bad]
    )
    assert error[:2] == INVALID_VALUE
    assert held() == {'k': 'v'}


def test_the_success_envelope_echoes_the_version(owner, target):
    parameters = {
        'Action': 'DeleteTags',
        'Version': '2014-10-01',
        'ResourceId.1': target[0],
    }
    root = ElementTree.fromstring(
        signing.send(signing.sign(owner, parameters=parameters)).content
    )
    namespace = '{http://ec2.amazonaws.com/doc/2014-10-01/}'
    assert [element.tag for element in root.iter()] == [
        namespace + name for name in ('DeleteTagsResponse', 'requestId', 'return')
    ]
    assert root[1].text == 'true'


@pytest.mark.parametrize(
    ('parameters', 'code'),
    [
        ({'Action': 'RunInstances'}, 'InvalidAction'),
        ({'Action': '<\x01>'}, 'InvalidAction'),
        ({'Action': ''}, 'MissingAction'),
        ({'Tags.1.Key': 'k'}, 'UnknownParameter'),
        ({'Version': '2099-01-01'}, 'NoSuchVersion'),
        ({'Version': '"><'}, 'NoSuchVersion'),
        ({'NextToken': b'\xff'}, 'MalformedQueryString'),
    ],
)
def test_the_error_envelope(owner, parameters, code):
    response = signing.send(
        signing.sign(owner, parameters={**signing.DESCRIBE, **parameters})
    )
    root = ElementTree.fromstring(response.content)
    assert [e.tag for e in root.iter()] == [
        'Response',
        'Errors',
        'Error',
        'Code',
        'Message',
        'RequestID',
    ]
    assert (response.status_code, root.findtext('Errors/Error/Code')) == (400, code)
