"""The Python client, and the openstack and nova commands."""

import json
import os
from unittest import mock

import novaclient.client
import pytest

from nova_tags import client
from nova_tags.client import bulk
from tests.support import faults, stacks
from tests.support.cloud import ec2_id

PORT = 'network-interface'


def table(user, *arguments, status=0):
    return json.loads(
        user.openstack('ec2', *arguments, '-f', 'json', status=status).stdout
    )


def ports(user, *tag_sets):
    made = user.create_ports(len(tag_sets))
    for port, tags in zip(made, tag_sets, strict=True):
        user.tags.update(PORT, port, tags)
    return made


def tags_of(user, made):
    return [user.tags.get(PORT, each) for each in made]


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


def test_set_show_unset_and_list(project):
    web, db = (project.create_server(name=name, wait=False) for name in ('web', 'db'))
    (port,) = project.create_ports(1)
    result = project.openstack(
        'ec2',
        'tag',
        'set',
        '--tag',
        'a=b=c',
        '--tag',
        'é=',
        'web',
        db,
        ec2_id(port, PORT),
    )
    assert result.stdout == ''
    assert table(project, 'tag', 'show', ec2_id(web)) == {'a': 'b=c', 'é': ''}
    project.openstack('ec2', 'tag', 'unset', '--key', 'é', 'web')
    project.openstack('ec2', 'tag', 'unset', '--all', '--type', PORT, port)
    assert table(project, 'tag', 'list', '--key', 'é', '--type', 'instance') == [
        {
            'Resource Type': 'instance',
            'Resource ID': db,
            'EC2 ID': ec2_id(db),
            'Key': 'é',
            'Value': '',
        }
    ]
    assert project.tags.get(PORT, port) == {}
    (row,) = table(
        project.cloud.admin,
        'tag',
        'list',
        '--all-projects',
        '--key',
        'é',
        '-c',
        'Project ID',
    )
    assert row == {'Project ID': project.project_id}
    assert project.cloud.admin.tags.find(ec2_id(web)).tags == {'a': 'b=c'}


def test_mistakes_are_named_and_change_nothing(project):
    twins = [project.create_server(name='twin', wait=False) for _ in range(2)]

    def refusal(*arguments, status=1):
        return project.openstack('ec2', 'tag', 'set', *arguments, status=status).stderr

    assert ', '.join(sorted(twins)) in refusal('--tag', 'a=1', 'twin')
    assert "No instance has the name or id 'absent'" in refusal(
        '--tag', 'a=1', twins[0], 'absent'
    )
    assert 'KEY=VALUE' in refusal('--tag', 'a', twins[0], status=2)
    assert 'either resources or' in refusal('--tag', 'a=1')
    with pytest.raises(client.Ambiguous) as caught:
        project.tags.find('twin')
    assert caught.value.candidates == sorted(twins)
    assert not list(project.tags.list())


def test_server_list(project):
    for name, tags in [
        ('a', {'env': 'prod', 'owner': 'x'}),
        ('b', {'env': 'prod', 'Name': '=1+1'}),
        ('c', {'env': 'dev'}),
    ]:
        project.create_server(tags, name=name, wait=False)
    filters = ['--tag', 'env=*', '--not-tag', 'env=dev', '--not-tag-key', 'owner']
    columns = [
        '--tag-column',
        'env',
        '--tag-column',
        'Name',
        '-c',
        'Name',
        '-c',
        'env',
        '-c',
        'tag:Name',
    ]
    text = project.openstack(
        'ec2', 'server', 'list', *filters, *columns, '-f', 'csv'
    ).stdout
    assert text.splitlines() == ['"Name","env","tag:Name"', '"b","prod","\'=1+1"']
    assert sorted(row['Name'] for row in table(project, 'server', 'list')) == [
        'a',
        'b',
        'c',
    ]


def test_missing_and_summary(project):
    made = ports(project, {'env': 'a', 'owner': ''}, {'env': 'a', 'Env': 'b'})
    required = ['tag', 'missing', '--key', 'env', '--key', 'owner']
    rows = table(project, *required, status=1)
    assert {(row['Resource Type'], row['Missing']) for row in rows} == {
        (PORT, 'owner'),
        ('vpc', 'env, owner'),
        ('security-group', 'env, owner'),
    }
    assert [tuple(row.values()) for row in table(project, 'tag', 'summary')] == [
        ('Env', 'b', 1),
        ('env', 'a', 2),
        ('owner', '', 1),
    ]
    project.tags.update(PORT, made[1], {'owner': 'x'})
    assert table(project, *required, '--type', 'port') == []
    assert (
        'Unknown resource type'
        in project.openstack('ec2', *required, '--type', 'prot', status=1).stderr
    )


def test_a_rename_skips_conflicts_and_can_be_run_again(project):
    before = [
        {'Env': 'a'},
        {'Env': 'b', 'env': 'b'},
        {'Env': 'c', 'env': 'other'},
        {'env': '*'},
    ]
    made = ports(project, *before)
    rename = ['tag', 'rename', '--key', 'Env', '--to-key', 'env']
    assert len(table(project, *rename, '--dry-run', status=1)) == 3
    assert tags_of(project, made) == before
    results = {
        row['Resource ID']: row['Result'] for row in table(project, *rename, status=1)
    }
    assert [results[each] for each in made[:3]] == [
        'changed',
        'changed',
        'skipped: it already has env=other',
    ]
    assert len(table(project, *rename, '--overwrite')) == 1
    table(
        project, 'tag', 'rename', '--key', 'env', '--value', '*', '--to-value', 'star'
    )
    assert tags_of(project, made) == [
        {'env': value} for value in ('a', 'b', 'c', 'star')
    ]


def test_a_plan_spares_what_changed_since_and_finishes_the_rest(project):
    made = ports(project, *[{'old': 'v'}] * 4)
    steps = bulk.plan_rename(project.tags, 'old', new_key='new')
    project.tags.update(PORT, made[0], {'new': 'theirs'})
    project.sdk.network.delete_port(made[1])
    progress = []
    done = bulk.apply(project.tags, steps, progress.append)
    assert {step.resource.resource_id for step in done if step.problem} == set(made[:2])
    assert tags_of(project, [made[0], *made[2:]]) == [
        {'old': 'v', 'new': 'theirs'},
        {'new': 'v'},
        {'new': 'v'},
    ]
    assert sum(progress) == 4


def test_set_and_unset_by_filter(project):
    made = ports(project, {'env': 'dev'}, {'env': 'dev', 'owner': 'x'}, {'env': 'prod'})
    adopt = [
        'tag',
        'set',
        '--tag',
        'owner=ops',
        '--type',
        'all',
        '--match-tag',
        'env=d*',
        '--match-not-tag-key',
        'owner',
    ]
    assert [row['Result'] for row in table(project, *adopt, '--dry-run')] == [
        'would change'
    ]
    assert [row['Resource ID'] for row in table(project, *adopt)] == made[:1]
    table(
        project,
        'tag',
        'unset',
        '--key',
        'env',
        '--type',
        PORT,
        '--match-tag-key',
        'owner',
    )
    assert tags_of(project, made) == [{'owner': 'ops'}, {'owner': 'x'}, {'env': 'prod'}]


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
            result = project.openstack('ec2', *command, status=1)
            assert (result.stdout, 'nova-tags extension' in result.stderr) == ('', True)
