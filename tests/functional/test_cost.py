"""A request costs the same number of statements and calls for 1 resource as for 100."""

import pytest

from nova_tags.model import paging
from nova_tags.sandbox import clients
from tests.support import clones, servers
from tests.support.cloud import aws_filters, aws_tags, ec2_id, unique, wait_for


@pytest.fixture(scope='module')
def nova_url(sandbox, tmp_path_factory):
    with servers.own_nova(
        sandbox, 'counting_nova', tmp_path_factory.mktemp('nova')
    ) as url:
        yield url


def costs(user, nova_url, kind, resources):
    """Return the statements and outbound calls of each kind of request."""
    ec2, key = clients.ec2(f'{nova_url}/services/Cloud', user.keys), unique()
    ids, tagged = (
        [ec2_id(each, kind) for each in resources],
        aws_filters({'tag-key': key}),
    )
    listed = [{'type': kind, 'id': each} for each in resources]

    def native(method, path, **arguments):
        return user.compute.request(
            f'{nova_url}/v2.1{path}', method, raise_exc=True, **arguments
        ).headers

    def aws(call, **arguments):
        return call(**arguments)['ResponseMetadata']['HTTPHeaders']

    headers = {
        'CreateTags': aws(
            ec2.create_tags, Resources=ids, Tags=aws_tags({key: '1', 'b': key})
        ),
        'DescribeTags': aws(ec2.describe_tags, Filters=tagged),
        'DescribeInstances': aws(ec2.describe_instances, Filters=tagged),
        'POST': native(
            'POST', '/os-ec2-tags', json={'resources': listed, 'set': {key: '2'}}
        ),
        'GET': native('GET', f'/os-ec2-tags?key={key}'),
        'DeleteTags': aws(ec2.delete_tags, Resources=ids),
    }
    return {
        name: tuple(map(int, each['x-counts'].split()))
        for name, each in headers.items()
    }


def test_servers(sandbox, project, nova_url):
    made = clones.clone(sandbox, project.create_server(networked=True), 100)
    # The first round fills caches: tokens, cells and service discovery.
    _, one, hundred = (
        costs(project, nova_url, 'instance', made[:n]) for n in (1, 1, 100)
    )
    assert one == hundred
    calls = {name: outbound for name, (_, outbound) in one.items()}
    assert calls == {
        'CreateTags': 1,
        'DescribeTags': 1,
        'DescribeInstances': 4,
        'POST': 0,
        'GET': 0,
        'DeleteTags': 1,
    }
    assert all(0 < statements <= 16 for statements, _ in one.values()), one


def test_ports(project, nova_url):
    made = project.create_ports(100)
    _, one, hundred = (
        costs(project, nova_url, 'network-interface', made[:n]) for n in (1, 1, 100)
    )
    assert one == hundred


def urls(user, nova_url, action, **arguments):
    """Return the URLs that an action calls, but for Keystone's."""
    ec2 = clients.ec2(f'{nova_url}/services/Cloud', user.keys)
    headers = getattr(ec2, action)(**arguments)['ResponseMetadata']['HTTPHeaders']
    keystone = user.cloud.sandbox.url('keystone')
    return [each for each in headers['x-urls'].split() if keystone not in each]


def test_an_admin_asks_for_its_own_project_not_for_the_cloud(cloud, project, nova_url):
    admin, made = project.colleague('admin'), project.create_one_of_each()
    ids = [ec2_id(each, kind) for kind, each in made.items()]
    ids.append(ec2_id(cloud.subnet, 'subnet'))
    asked = urls(
        admin, nova_url, 'create_tags', Resources=ids, Tags=aws_tags({'k': ''})
    )
    asked += urls(admin, nova_url, 'describe_images')
    native = admin.compute.get(f'{nova_url}/v2.1/os-ec2-tags/volume/{ids[1]}')
    asked += native.headers['X-Urls'].split()
    assert len(list(project.tags.list())) == len(ids)
    scopes = (project.project_id, 'shared=True', 'external=True', '=public', 'id=')
    for url in asked:
        if cloud.sandbox.url('cinder') in url:
            assert 'all_tenants' not in url
        elif cloud.sandbox.url('keystone') not in url:
            assert any(each in url for each in scopes), url


def test_shared_images_cost_no_call_each(project, stranger, nova_url):
    def calls():
        image = stranger.create_image()
        stranger.sdk.image.add_member(image, member=project.project_id)
        project.sdk.image.update_member(project.project_id, image, status='accepted')
        return len(urls(project, nova_url, 'describe_images'))

    assert [calls() for _ in range(3)] == [1, 1, 1]


def test_no_describe_call_costs_more_for_more_resources(cloud, project, nova_url):
    neutron, network = project.sdk.network, project.sdk.network.create_network().id
    url = f'{nova_url}/services/Cloud'
    ec2, tagging = (
        clients.aws(s, url, project.keys) for s in ('ec2', 'resourcegroupstaggingapi')
    )
    nouns = 'instances network_interfaces route_tables addresses security_groups'
    calls = [getattr(ec2, f'describe_{each}') for each in nouns.split()]
    counts = []
    for number in range(3):
        subnet = neutron.create_subnet(
            network_id=network, cidr=f'10.{number}.0.0/24', ip_version=4
        )
        router = neutron.create_router(
            external_gateway_info={'network_id': cloud.public}
        )
        neutron.add_interface_to_router(router, subnet.id)
        port = neutron.create_port(
            network_id=network,
            fixed_ips=[{'subnet_id': subnet.id}],
            security_group_ids=[neutron.create_security_group(name=unique()).id],
        )
        neutron.create_ip(floating_network_id=cloud.public, port_id=port.id)
        server = project.create_server(networks=[{'port': port.id}])
        project.tags.change(
            [('instance', server), ('route-table', router.id)], {'k': ''}
        )
        own = {'Filters': aws_filters({'tag-key': 'k'})}
        answers = [each() for each in calls] + [
            tagging.get_resources(),
            ec2.describe_instances(**own),
        ]
        counts.append(
            [each['ResponseMetadata']['HTTPHeaders']['x-counts'] for each in answers]
        )
    # The first round fills caches.
    assert counts[1] == counts[2]


def test_a_small_answer_lists_no_whole_collection(project, nova_url):
    cinder = project.sdk.block_storage
    volumes = sorted(cinder.create_volume(size=1, name=f'v{n}').id for n in range(7))
    (port,) = project.create_ports(1)
    server = project.create_server(networked=True, name='v3')
    ids = [ec2_id(volumes[0], 'volume'), ec2_id(port, 'network-interface')]
    write = {'Resources': ids, 'Tags': aws_tags({'k': ''})}
    project.ec2.create_tags(**write)
    asked = urls(project, nova_url, 'create_tags', **write)
    narrow = {(each.endswith(volumes[0]), f'id={port}' in each) for each in asked}
    assert (len(asked), narrow) == (2, {(True, False), (False, True)})

    (page,) = urls(project, nova_url, 'describe_volumes', MaxResults=5)
    assert 'limit=6' in page
    token = project.ec2.describe_volumes(MaxResults=5)['NextToken']
    for _ in ('with its marker', 'once that is deleted'):
        rest = project.ec2.describe_volumes(MaxResults=5, NextToken=token)['Volumes']
        assert [v['VolumeId'] for v in rest] == [
            ec2_id(v, 'volume') for v in volumes[5:]
        ]
        cinder.delete_volume(volumes[4])
        wait_for(lambda: volumes[4] not in [each.id for each in cinder.volumes()])

    (address,) = next(iter(project.server(server)['addresses'].values()))
    by_address = aws_filters({'private-ip-address': address['addr']})
    (found,) = project.ec2.describe_instances(Filters=by_address)['Reservations']
    assert found['Instances'][0]['InstanceId'] == ec2_id(server)
    named = project.compute.get(
        f'{nova_url}/v2.1/os-ec2-tags/resources?name=v3'
        '&resource_type=instance&resource_type=volume&resource_type=network-interface'
    )
    lists = [each for each in named.headers['X-Urls'].split() if 'limit=' in each]
    assert ['name=v3' in each for each in lists] == [True, True]
    assert server in [each['resource_id'] for each in named.json()['resources']]


@pytest.mark.parametrize('is_whole_cloud', [True, False])
@pytest.mark.parametrize('kind', ['volume', 'network-interface', 'vpc', 'image'])
def test_a_later_page_starts_at_its_marker(
    cloud, project, nova_url, kind, is_whole_cloud
):
    create = {
        'volume': project.create_volume,
        'network-interface': lambda: project.create_ports(1)[0],
        'vpc': lambda: project.sdk.network.create_network().id,
        'image': project.create_image,
    }
    made = first, second, third = sorted(create[kind]() for _ in range(3))
    if kind == 'image':
        project.sdk.image.update_image(second, os_hidden=True)
    user = cloud.admin if is_whole_cloud else project
    query = {'all_tenants': is_whole_cloud, 'resource_type': kind}
    page = user.compute.get(
        f'{nova_url}/v2.1/os-ec2-tags/resources',
        params={**query, 'marker': paging.encode([kind, first])},
    )
    found = [each['resource_id'] for each in page.json()['resources']]
    assert [each for each in found if each in made] == [second, third]
    assert f'marker={first}' in page.headers['X-Urls']


def test_a_page_of_tags_lists_only_its_own_stretch_of_volumes(
    sandbox, cloud, project, nova_url
):
    volumes, key = (
        sorted(clones.volumes(sandbox, project.create_volume(), 100)),
        unique(),
    )
    project.tags.change([('volume', each) for each in volumes], {key: 'v'})
    marker = paging.encode([project.project_id, 'volume', volumes[49], key])
    for user, scope in [(project, {}), (cloud.admin, {'all_tenants': 1})]:
        page = user.compute.get(
            f'{nova_url}/v2.1/os-ec2-tags',
            params={'key': key, 'limit': 20, 'marker': marker, **scope},
        )
        assert [tag['resource_id'] for tag in page.json()['tags']] == volumes[50:70]
        (listed,) = [
            each for each in page.headers['X-Urls'].split() if 'limit=' in each
        ]
        assert f'marker={volumes[50]}' in listed
    assert cloud.admin.tags.summary(key=key, all_projects=True) == {key: {'v': 100}}


def test_a_page_of_values_costs_no_more_for_more_values(sandbox, project, nova_url):
    tagging = clients.aws(
        'resourcegroupstaggingapi', f'{nova_url}/services/Cloud', project.keys
    )
    original, costs_by_size = project.create_server(), []
    for count in (1100, 2200):
        made = clones.map_only(sandbox, original, count)
        project.tags.update_each(('instance', each, {'id': each}) for each in made)
        answer = tagging.get_tag_values(Key='id')
        assert len(answer['TagValues']) == 1000
        costs_by_size.append(answer['ResponseMetadata']['HTTPHeaders']['x-counts'])
    assert len(set(costs_by_size)) == 1
