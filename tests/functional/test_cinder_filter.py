"""The filter in the real Cinder."""

import concurrent.futures

import pytest

from nova_tags.sandbox import cloud as sandbox_cloud
from tests.support import faults, stacks
from tests.support.cloud import ec2_id, wait_for

IN_CINDER = ['volume', 'snapshot', 'backup']
KEYS = {
    'env': {'required': True, 'values': ['prod', 'dev'], 'inherit': True},
    'team': {'default': 'ops'},
}


def enforce(user, keys=KEYS, types=IN_CINDER):
    policy = {'mode': 'enforce', 'resource_types': types, 'keys': keys}
    return user.colleague('manager').tags.set_policy('disks', policy)[1]


def cinder(user, method, path, body=None):
    return user.sdk.block_storage.request(path, method, json=body, microversion='3.60')


def post_volume(user, path='/volumes', method='POST', **metadata):
    return cinder(user, method, path, {'volume': {'size': 1, 'metadata': metadata}})


def volume_ids(user):
    return [volume.id for volume in user.sdk.block_storage.volumes()]


@pytest.fixture(scope='module')
def bound(cloud):
    user = cloud.new_member()
    assert 'filter in Cinder' not in ' '.join(enforce(user))
    return user


def test_metadata_sets_tags_with_no_policy(project):
    metadata = {'tag:team': 'blue', 'env': 'dev'}
    volume = project.create_volume(metadata=metadata, name='data')
    assert project.tags.get('volume', volume) == {'team': 'blue'}
    assert project.sdk.block_storage.get_volume(volume).metadata == metadata
    (change,) = project.tags.history()
    assert (change.via, change.name, change.user_id) == (
        'cinder',
        'data',
        project.sdk.current_user_id,
    )


def test_new_resources_get_defaults_and_inherit(bound):
    volume = bound.create_volume(metadata={'env': 'dev', 'other': 'x'})
    expected = {'env': 'dev', 'team': 'ops'}
    assert bound.tags.get('volume', volume) == expected
    assert bound.tags.get('snapshot', bound.create_snapshot(volume)) == expected
    backup = bound.create_backup(volume, metadata={'tag:team': 'dba'})
    assert bound.tags.get('backup', backup) == expected | {'team': 'dba'}
    on_ec2 = bound.ec2.create_snapshot(VolumeId=ec2_id(volume, 'volume'))
    assert bound.tags.get('snapshot', on_ec2['SnapshotId']) == expected


@pytest.mark.parametrize(
    ('metadata', 'status', 'words'),
    [
        ({}, 400, "requires the tag 'env'"),
        ({'env': 'prd'}, 400, "The nearest is 'prod'"),
        ({'env': 'dev', 'tag:': 'x'}, 400, 'cannot be empty'),
        ({'env': 'dev', 'tag:aws:k': 'x'}, 403, 'is reserved'),
        ({'env': 'dev', 'k': 7}, 400, 'Invalid input'),
    ],
)
def test_bad_input_is_refused_in_cinders_form(bound, metadata, status, words):
    before = volume_ids(bound)
    ((name, fault),) = post_volume(bound, **metadata).json().items()
    assert (name, fault['code']) == (
        {400: 'badRequest', 403: 'forbidden'}[status],
        status,
    )
    assert words in fault['message']
    assert volume_ids(bound) == before


def test_no_other_url_creates_an_untagged_volume(project, bound):
    def statuses(user):
        base = user.sdk.block_storage.get_endpoint().rstrip('/')
        paths = ['/volumes/', '/volumes.json', '/volumes.x', '/volumes%0A', '//volumes']
        paths.append(f'/{user.project_id}/volumes')
        requests = [('POST', path) for path in paths]
        requests += [('PUT', '/volumes?_method=post'), ('GET', '/volumes?_method=POST')]
        return [
            post_volume(user, base + path, method).status_code
            for method, path in requests
        ]

    assert statuses(project).count(202) >= 6
    assert 202 not in statuses(bound)


def test_tags_follow_each_way_to_change_metadata(bound):
    volume = bound.create_volume(metadata={'env': 'dev', 'tag:a': '1', 'tag:b': '1'})
    path = f'/volumes/{volume}'
    for method, suffix, body, expected in [
        (
            'POST',
            '/metadata',
            {'metadata': {'env': 'prod'}},
            {'env': 'prod', 'a': '1', 'b': '1'},
        ),
        (
            'PUT',
            '/metadata/tag:a',
            {'meta': {'tag:a': '2'}},
            {'env': 'prod', 'a': '2', 'b': '1'},
        ),
        ('DELETE', '/metadata/tag:b', None, {'env': 'prod', 'a': '2'}),
        ('PUT', '', {'volume': {'metadata': {'env': 'dev'}}}, {'env': 'dev'}),
        ('PUT', '/metadata', {'metadata': {}}, {'env': 'dev'}),
    ]:
        assert cinder(bound, method, path + suffix, body).ok
        assert bound.tags.get('volume', volume) == expected | {'team': 'ops'}
    refused = cinder(bound, 'POST', f'{path}/metadata', {'metadata': {'env': 'prd'}})
    assert refused.status_code == 400
    assert bound.sdk.block_storage.get_volume(volume).metadata == {}
    assert cinder(
        bound.cloud.admin, 'POST', f'{path}/metadata', {'metadata': {'env': 'prod'}}
    ).ok
    assert bound.tags.get('volume', volume)['env'] == 'prod'


def test_what_nova_creates_is_never_refused_and_inherits(cloud):
    bound = cloud.new_member()
    enforce(bound, {'env': KEYS['env']}, ['instance', *IN_CINDER])
    root = {'boot_index': 0, 'source_type': 'image', 'destination_type': 'volume'}
    root |= {'uuid': cloud.image, 'volume_size': 1}
    server = bound.create_server(
        networked=True,
        ec2_tags={'env': 'prod'},
        imageRef='',
        block_device_mapping_v2=[root],
    )
    (port,) = bound.sdk.network.ports(device_id=server)
    router = bound.sdk.network.create_router(
        external_gateway_info={'network_id': cloud.public}
    )
    own = bound.sdk.network.create_network()
    subnet = bound.sdk.network.create_subnet(
        network_id=own.id, cidr='10.2.0.0/24', ip_version=4
    )
    bound.sdk.network.add_interface_to_router(router, subnet.id)
    second = bound.sdk.compute.create_server_interface(server, net_id=own.id)
    address = bound.sdk.network.create_ip(
        floating_network_id=cloud.public, port_id=second.port_id
    )
    image = bound.compute.post(
        f'/servers/{server}/action', json={'createImage': {'name': 'copy'}}
    )
    assert image.status_code == 202
    (volume,) = bound.server(server)['os-extended-volumes:volumes_attached']
    (snapshot,) = bound.sdk.block_storage.snapshots(volume_id=volume['id'])
    family = {
        'volume': volume['id'],
        'snapshot': snapshot.id,
        'network-interface': port.id,
        'elastic-ip': address.id,
    }
    cloud.run_jobs('inherit')
    assert [bound.tags.get(*each) for each in family.items()] == [{'env': 'prod'}] * 4


def test_heat_creates_volumes_and_their_backups_under_a_policy(project):
    enforce(project, {'env': {'required': True}}, ['volume'])
    disk = stacks.volume({'env': 'dev'}) | {'deletion_policy': 'Snapshot'}
    stack = stacks.Stack(project, stacks.hot({'disk': disk}))
    volume = stack['disk']
    enforce(project, {'owner': {'required': True}})
    stack.delete()
    assert project.backed_up_volumes() == [volume]


def test_more_callers_than_either_service_has_threads(bound):
    """nova-api's own proxy calls Cinder, whose filter calls nova-api."""

    def create(number):
        if number % 2:
            return bound.compute.post(
                '/os-volumes', json={'volume': {'size': 1}}
            ).status_code
        return post_volume(bound, env='dev').status_code

    with concurrent.futures.ThreadPoolExecutor(40) as pool:
        statuses = list(pool.map(create, range(40)))
    # A project that is bound gets 503 while nova-api has no thread for the filter.
    assert set(statuses[1::2]) == {200}
    assert set(statuses[::2]) <= {202, 503}
    assert post_volume(bound, env='dev').status_code == 202


@pytest.mark.disruptive
def test_an_outage_stops_only_the_projects_that_are_bound(sandbox, project, bound):
    def try_both():
        before = volume_ids(bound)
        assert post_volume(bound, env='dev').status_code == 503
        assert volume_ids(bound) == before
        answer = post_volume(project, **{'tag:team': 'blue'})
        assert (answer.status_code, 'written later' in answer.headers['Warning']) == (
            202,
            True,
        )
        return answer.json()['volume']['id']

    created = []
    with faults.tag_writes_failing(sandbox):
        created.append(try_both())
    with faults.tag_table_missing(sandbox, 'ec2_tags_policies'):
        created.append(try_both())
    sandbox_cloud.down(sandbox, ['nova'])
    try:
        created.append(try_both())
    finally:
        sandbox_cloud.restart(sandbox, ['nova'], str)
    wait_for(
        lambda: all(
            project.tags.get('volume', each) == {'team': 'blue'} for each in created
        )
    )


@pytest.mark.disruptive
def test_a_cinder_that_restarts_while_nova_is_down_knows_who_is_bound(
    sandbox, project, bound
):
    volume = project.create_volume()
    saved = sandbox.data('cinder') / 'ec2-tags-spool' / 'policies' / 'cinder.json'
    wait_for(lambda: not saved.exists())
    sandbox_cloud.down(sandbox, ['nova'])
    try:
        wait_for(saved.exists)
        sandbox_cloud.restart(sandbox, ['cinder'], str)
        # The filter loads the saved copy in the background.
        wait_for(lambda: post_volume(project).status_code == 202)
        assert cinder(project, 'DELETE', f'/volumes/{volume}').status_code == 202
        assert post_volume(bound, env='dev').status_code == 503
    finally:
        sandbox_cloud.restart(sandbox, ['nova'], str)
    wait_for(lambda: not saved.exists())
