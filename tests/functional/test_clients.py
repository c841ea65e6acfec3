"""The Python client, and python-novaclient, against real services."""

import os
from unittest import mock

import novaclient.client
import pytest

from nova_tags import client
from tests.in_process.commands import shell
from tests.support import faults, stacks
from tests.support.cloud import ec2_id


def test_the_client_works_from_clouds_yaml(sandbox, cloud):
    with mock.patch.dict(
        os.environ, OS_CLIENT_CONFIG_FILE=str(sandbox.root / 'clouds.yaml')
    ):
        tags = client.Client.from_cloud('other')
    assert tags.find('private', 'vpc')[:2] == ('vpc', cloud.network)


def test_resources_page_across_types_and_leave_out_what_is_only_shared(cloud, project):
    made = project.create_one_of_each()
    project.tags.update('image', cloud.image, {'k': 'v'})
    found, links = [], [{'href': '/os-ec2-tags/resources?limit=3'}]
    while links:
        page = project.compute.get(links[0]['href']).json()
        found += [
            (each['resource_type'], each['resource_id']) for each in page['resources']
        ]
        links = page['resources_links']
    default_group = project.sdk.network.find_security_group('default').id
    assert found == sorted([*made.items(), ('security-group', default_group)])
    tagged = project.tags.resources(selector=client.Selector(keys=['k']))
    assert [each.name for each in tagged] == ['F19-x86_64']


def test_the_novaclient_extension(project):
    server = project.create_server(name='web', wait=False)
    project.run('nova', 'ec2-tag-set', 'web', 'a=1', 'b=2')
    project.run('nova', 'ec2-tag-unset', ec2_id(server), 'a')
    assert '| b   | 2     |' in project.run('nova', 'ec2-tag-show', server).stdout
    assert (
        f'| {server} | b ' in project.run('nova', 'ec2-tag-list', '--key', 'b').stdout
    )
    extensions = novaclient.client.discover_extensions()
    nova = novaclient.client.Client(
        '2', session=project.sdk.session, extensions=extensions
    )
    assert nova.ec2_tags.get('instance', server) == {'b': '2'}


@pytest.mark.disruptive
def test_a_cloud_without_the_extension_says_so_and_lists_nothing(sandbox, project):
    project.create_server()
    with faults.reconfigured(sandbox, 'nova', ours=False):
        assert project.compute.get('/servers?tag:a=b').json()['servers']
        stack = stacks.Stack(project, stacks.hot({'box': stacks.server()}), tags='a=b')
        assert 'nova-tags extension' in stack.warnings('box')[0]
        for microversion in ('2.1', '2.75'):
            project.compute.default_microversion = microversion
            with pytest.raises(client.NotInstalled):
                next(project.tags.servers(client.Selector({'a': 'b'})))
        for command in (['server', 'list', '--tag', 'a=b'], ['tag', 'list']):
            result = shell.openstack(project, 'ec2', *command, status=1)
            assert (result.stdout, 'nova-tags extension' in result.stderr) == ('', True)
