"""A guest reads its own tags, from the sandbox's metadata API."""

import json

import pytest

from nova_tags import client
from tests.support import faults, stacks
from tests.support.cloud import aws_filters, ec2_error, ec2_id
from tests.support.guests import Guest

TAGS = '/latest/meta-data/tags/instance'
INDEX = '/latest/meta-data/'


def test_a_guest_reads_its_own_tags_once_its_owner_allows(cloud, project, stranger):
    tags = {'env': 'Zürich 東京', 'empty': '', 'cost centre': '7', 'a/b': 'c', '..': ''}
    server, other = project.create_server(tags), project.create_server({'env': 'db'})
    guest, neighbour = Guest(project, server), Guest(project, other)
    stock_index = guest.read(INDEX).split('\n')
    assert 'instance-id' in stock_index
    assert [guest.get(path).status_code for path in (TAGS, f'{TAGS}/env')] == [404] * 2

    modify = project.ec2.modify_instance_metadata_options
    enable = {'InstanceId': ec2_id(server), 'InstanceMetadataTags': 'enabled'}
    reader = project.colleague('reader')
    for user, more, code in [
        (project, {'HttpTokens': 'required'}, 'UnsupportedOperation'),
        (project, {'HttpPutResponseHopLimit': 1}, 'UnsupportedOperation'),
        (project, {'InstanceMetadataTags': 'yes'}, 'InvalidParameterValue'),
        (project, {'InstanceId': 'junk'}, 'InvalidInstanceID.Malformed'),
        (reader, {}, 'UnauthorizedOperation'),
        (stranger, {}, 'InvalidInstanceID.NotFound'),
        (cloud.admin, {}, 'InvalidInstanceID.NotFound'),
    ]:
        for is_dry in (True, False):
            call = user.ec2.modify_instance_metadata_options
            assert ec2_error(call, **enable | more, DryRun=is_dry)[1] == code
    assert ec2_error(modify, **enable, DryRun=True)[1] == 'DryRunOperation'
    for user, kind in [(reader, client.Refused), (stranger, client.NotFound)]:
        with pytest.raises(kind):
            user.tags.set_guest_access(server, True)
    assert guest.get(TAGS).status_code == 404

    for _ in range(2):
        options = modify(**enable, HttpEndpoint='enabled')['InstanceMetadataOptions']
    enabled = aws_filters({'metadata-options.instance-metadata-tags': 'enabled'})
    (found,) = project.ec2.describe_instances(Filters=enabled)['Reservations']
    assert found['Instances'][0]['InstanceId'] == ec2_id(server)
    assert found['Instances'][0]['MetadataOptions'] == options
    assert guest.read(INDEX).split('\n') == [*stock_index, 'tags/']
    assert guest.read('/latest/meta-data/tags/') == 'instance/'
    assert guest.read(TAGS) == guest.read(f'/ec2{TAGS}/') == 'empty\nenv'
    offered = guest.read('/').split()
    for version in [*offered, '2016-09-02', '2021-03-23']:
        assert guest.read(f'/{version}/meta-data/tags/instance') == 'empty\nenv'
    for version in offered:
        assert guest.read(f'/{version}/meta-data/').endswith('\ntags/')
    for key in tags.keys() - {'..'}:
        assert guest.read(f'{TAGS}/{key}') == tags[key]
    for absent in ('Env', '%FF', 'env/more'):
        assert guest.get(f'{TAGS}/{absent}').status_code == 404
    project.tags.update('instance', server, {'env': 'changed'})
    assert guest.read(f'{TAGS}/env') == 'changed'

    assert neighbour.get(TAGS).status_code == 404
    for who, headers, status in [
        (neighbour, {'X-Instance-ID': server}, 403),
        (guest, {'X-Instance-ID-Signature': None}, 400),
        (guest, {'X-Tenant-ID': stranger.project_id}, 404),
    ]:
        assert who.get(f'{TAGS}/env', headers).status_code == status

    def command(*arguments):
        done = project.openstack('ec2', 'tag', 'guest', '-f', 'json', *arguments)
        return [row['Enabled'] for row in json.loads(done.stdout)], done.stderr

    shown, warning = command(server, other)
    assert shown == [True, False]
    assert "'..', 'a/b', 'cost centre'" in warning
    assert command('--disable', server)[0] == [False]
    assert guest.get(TAGS).status_code == 404


def test_heat_turns_it_on_and_off_in_place(project):
    def template(of_server=None, of_instance=None):
        options = of_instance and {'InstanceMetadataTags': of_instance}
        return stacks.hot(
            {
                'a': stacks.server(
                    ec2_tags={'k': 'a'}, ec2_tags_guest_access=of_server
                ),
                'b': stacks.instance({'k': 'b'}, MetadataOptions=options),
            }
        )

    stack = stacks.Stack(project, template(True, 'disabled'))
    a, b = (Guest(project, stack[name]) for name in 'ab')
    assert a.read(f'{TAGS}/{stacks.STACK_NAME}') == stack.name
    assert b.get(TAGS).status_code == 404

    stack.update(template(None, 'enabled'))
    assert a.get(TAGS).status_code == 404
    assert b.read(f'{TAGS}/k') == 'b'
    assert (stack['a'], stack['b']) == (a.server, b.server)
    assert 'enabled, disabled' in stacks.refusal(project, template(None, 'on')).replace(
        '"', ''
    )


@pytest.mark.disruptive
def test_the_rest_is_served_while_the_tags_fail(sandbox, project):
    guest = Guest(project, project.create_server({'env': 'prod'}))
    project.tags.set_guest_access(guest.server, True)
    with faults.tag_table_missing(sandbox):
        assert guest.get(TAGS).status_code == 503
        assert 'tags/' not in guest.read(INDEX)
        assert guest.server in guest.read('/openstack/latest/meta_data.json')
    assert guest.read(TAGS) == 'env'
