import uuid

import pytest

from nova_tags import client
from nova_tags.sandbox import cloud as sandbox_cloud
from tests.support import faults
from tests.support.cloud import (
    aws_filters,
    aws_tags,
    ec2_error,
    ec2_id,
    unique,
    wait_for,
)

NOT_FOUND = {
    'instance': 'InvalidInstanceID.NotFound',
    'volume': 'InvalidVolume.NotFound',
    'snapshot': 'InvalidSnapshot.NotFound',
    'image': 'InvalidAMIID.NotFound',
    'vpc': 'InvalidVpcID.NotFound',
    'subnet': 'InvalidSubnetID.NotFound',
    'security-group': 'InvalidGroup.NotFound',
    'network-interface': 'InvalidNetworkInterfaceID.NotFound',
    'route-table': 'InvalidRouteTableID.NotFound',
    'elastic-ip': 'InvalidAllocationID.NotFound',
}
TAG = aws_tags({'k': 'v'})


@pytest.fixture(scope='module')
def resources(module_project):
    return module_project.create_one_of_each()


def tagged(user, key):
    tags = user.ec2.describe_tags(Filters=aws_filters({'key': key}))['Tags']
    return {tag['ResourceType']: tag['ResourceId'] for tag in tags}


def test_all_types_mix_in_one_call_on_both_apis(module_project, resources):
    user, (by_id, by_uuid, native) = module_project, (unique() for _ in range(3))
    ec2_ids = {kind: ec2_id(each, kind) for kind, each in resources.items()}
    user.ec2.create_tags(Resources=list(ec2_ids.values()), Tags=aws_tags({by_id: ''}))
    user.ec2.create_tags(
        Resources=list(resources.values()), Tags=aws_tags({by_uuid: ''})
    )
    user.tags.change(ec2_ids.items(), {native: ''})
    for key in (by_id, by_uuid, native):
        assert tagged(user, key) == ec2_ids
        assert {
            t.resource_type: t.resource_id for t in user.tags.list(key=key)
        } == resources
    user.tags.change(resources.items(), remove=[native])
    user.ec2.delete_tags(Resources=list(ec2_ids.values()), Tags=[{'Key': by_id}])
    assert tagged(user, [native, by_id]) == {}


@pytest.mark.parametrize('kind', NOT_FOUND)
def test_only_an_admin_on_the_native_api_reaches_another_projects_resource(
    cloud, module_project, stranger, resources, kind
):
    resource, key = resources[kind], unique()
    for outsider in (stranger, cloud.admin):
        error = ec2_error(
            outsider.ec2.create_tags, Resources=[ec2_id(resource, kind)], Tags=TAG
        )
        assert error[1] == NOT_FOUND[kind]
    with pytest.raises(client.NotFound):
        stranger.tags.update(kind, resource, {key: ''})
    cloud.admin.tags.update(kind, resource, {key: 'by uuid'})
    cloud.admin.tags.update(kind, ec2_id(resource, kind), {key: 'by id'})
    assert module_project.tags.get(kind, resource)[key] == 'by id'
    assert len(list(cloud.admin.tags.list(key=key, all_projects=True))) == 1


def test_each_project_has_its_own_tags_on_what_is_shared(cloud):
    users, key = [cloud.new_member(), cloud.new_member(), cloud.admin], unique()
    shared = {'image': cloud.image, 'vpc': cloud.network, 'subnet': cloud.subnet}
    for user in users:
        user.ec2.create_tags(
            Resources=[ec2_id(each, kind) for kind, each in shared.items()],
            Tags=aws_tags({key: user.project_id}),
        )
    for user in users:
        assert [tag.value for tag in user.tags.list(key=key)] == [user.project_id] * 3
    cloud.admin.tags.change(shared.items(), remove=[key])


def test_tags_on_an_image_last_only_while_it_is_shared(project, cloud):
    image, guest = project.create_image(), cloud.new_member()
    project.sdk.image.add_member(image, member=guest.project_id)
    guest.sdk.image.update_member(guest.project_id, image, status='accepted')
    guest.tags.update('image', ec2_id(image, 'image'), {'k': 'v'})
    assert (len(tagged(guest, 'k')), tagged(project, 'k')) == (1, {})
    project.sdk.image.remove_member(guest.project_id, image)
    assert tagged(guest, 'k') == {}


def test_an_ec2_id_that_fits_two_images_is_refused(project):
    first = str(uuid.uuid4())
    twins = [
        project.create_image(id=first[:-4] + ending) for ending in ('0000', '1111')
    ]
    _, code, message = ec2_error(
        project.ec2.create_tags, Resources=[ec2_id(first, 'image')], Tags=TAG
    )
    assert code == 'InvalidID'
    assert all(twin in message for twin in twins)
    project.ec2.create_tags(Resources=twins[:1], Tags=TAG)
    assert [tag.resource_id for tag in project.tags.list()] == twins[:1]


def test_hidden_images_and_upper_case_uuids_take_tags(project):
    image = project.create_image(id=str(uuid.uuid4()).upper(), os_hidden=True)
    project.tags.update('image', image, {'k': 'v'})
    assert tagged(project, 'k') == {'image': ec2_id(image.lower(), 'image')}


def test_tags_of_deleted_resources_never_appear(project):
    made, sdk = project.create_one_of_each(), project.sdk
    project.tags.change(made.items(), {'k': 'v'})
    assert len(tagged(project, 'k')) == 10
    project.delete_server(made['instance'])
    sdk.image.delete_image(made['image'])
    sdk.block_storage.delete(f'/volumes/{made["volume"]}?cascade=true', raise_exc=True)
    sdk.network.delete_port(made['network-interface'])
    sdk.network.delete_network(made['vpc'])
    sdk.network.delete_security_group(made['security-group'])
    sdk.network.delete_router(made['route-table'])
    sdk.network.delete_ip(made['elastic-ip'])
    wait_for(lambda: not list(sdk.block_storage.volumes()))
    assert tagged(project, 'k') == {}
    assert (
        project.ec2.describe_volumes(Filters=aws_filters({'tag:k': 'v'}))['Volumes']
        == []
    )


def test_a_transferred_volume_takes_no_tags_along(cloud, project):
    volume, receiver = project.create_volume(), cloud.new_member()
    project.tags.update('volume', volume, {'k': 'v'})
    transfer = project.sdk.block_storage.create_transfer(volume_id=volume)
    receiver.sdk.block_storage.accept_transfer(transfer.id, transfer.auth_key)
    assert receiver.tags.get('volume', volume) == tagged(project, 'k') == {}
    assert not list(cloud.admin.tags.list(resource_id=volume, all_projects=True))


@pytest.mark.parametrize(
    ('kind', 'noun', 'state', 'malformed'),
    [
        ('volume', 'Volume', 'available', 'InvalidVolumeID.Malformed'),
        ('snapshot', 'Snapshot', 'completed', 'InvalidSnapshotID.Malformed'),
        ('image', 'Image', 'available', 'InvalidAMIID.Malformed'),
    ],
)
def test_volumes_snapshots_and_images_are_found_by_tag(
    cloud, module_project, resources, kind, noun, state, malformed
):
    key, resource_id = unique(), ec2_id(resources[kind], kind)
    module_project.tags.update(kind, resource_id, {key: 'prod'})
    describe = getattr(module_project.ec2, f'describe_{kind}s')
    (found,) = describe(Filters=aws_filters({f'tag:{key}': 'pro*'}))[f'{noun}s']
    assert (found[f'{noun}Id'], found['State']) == (resource_id, state)
    assert {'Key': key, 'Value': 'prod'} in found['Tags']
    assert found in describe()[f'{noun}s']
    assert describe(**{f'{noun}Ids': [resource_id]})[f'{noun}s'] == [found]
    assert describe(Filters=aws_filters({f'{kind}-id': resource_id}))[f'{noun}s'] == [
        found
    ]
    assert describe(Filters=aws_filters({f'tag:{key}': 'dev'}))[f'{noun}s'] == []
    assert ec2_error(describe, **{f'{noun}Ids': ['junk']})[1] == malformed
    as_admin = getattr(cloud.admin.ec2, f'describe_{kind}s')
    assert resource_id not in [each[f'{noun}Id'] for each in as_admin()[f'{noun}s']]


def test_images_and_snapshots_by_owner(cloud, module_project, resources):
    def images(**arguments):
        return {
            each['ImageId']
            for each in module_project.ec2.describe_images(**arguments)['Images']
        }

    own, public = ec2_id(resources['image'], 'image'), ec2_id(cloud.image, 'image')
    assert images(Owners=['self']) == {own}
    assert (
        images(ExecutableUsers=['all'])
        == images(Owners=[cloud.admin.project_id])
        == {public}
    )
    assert (
        len(module_project.ec2.describe_snapshots(OwnerIds=['self'])['Snapshots']) == 1
    )
    assert module_project.ec2.describe_snapshots(OwnerIds=['amazon'])['Snapshots'] == []


def test_many_volumes_page_and_show_their_attachments(project):
    volumes = [project.sdk.block_storage.create_volume(size=1).id for _ in range(6)]
    volumes.append(project.create_volume())
    project.tags.change([('volume', each) for each in volumes], {'k': 'v'})
    pages = project.ec2.get_paginator('describe_volumes').paginate(
        Filters=aws_filters({'tag:k': 'v'}), PaginationConfig={'PageSize': 5}
    )
    assert [len(page['Volumes']) for page in pages] == [5, 2]
    server = project.create_server()
    project.sdk.compute.create_volume_attachment(server, volumes[-1])
    attached = aws_filters(
        {'attachment.instance-id': ec2_id(server), 'status': 'in-use'}
    )
    (found,) = wait_for(
        lambda: project.ec2.describe_volumes(Filters=attached)['Volumes']
    )
    assert found['VolumeId'] == ec2_id(volumes[-1], 'volume')


@pytest.mark.disruptive
def test_a_cloud_without_cinder_serves_the_rest(cloud):
    with faults.not_in_catalog(cloud, 'block-storage'):
        user = cloud.new_member()
        user.ec2.create_tags(Resources=[cloud.image, cloud.network], Tags=TAG)
        assert set(tagged(user, 'k')) == {'image', 'vpc'}
        assert user.ec2.describe_volumes()['Volumes'] == []
        error = ec2_error(
            user.ec2.create_tags, Resources=['vol-0123456789abcdef0'], Tags=TAG
        )
        assert error[1] == NOT_FOUND['volume']


@pytest.mark.disruptive
@pytest.mark.parametrize(
    ('service', 'kind'),
    [('cinder', 'volume'), ('glance', 'image'), ('neutron', 'vpc'), ('keystone', None)],
)
def test_a_service_that_is_down_is_unavailable_never_empty(
    sandbox, module_project, resources, service, kind
):
    user = module_project
    user.tags.change(resources.items(), {'outage': ''})
    assert len(tagged(user, 'outage')) == 10
    sandbox_cloud.down(sandbox, [service])
    try:
        assert ec2_error(user.ec2.describe_tags)[:2] == (503, 'Unavailable')
        if kind:
            for call in (user.ec2.create_tags, user.ec2.delete_tags):
                assert (
                    ec2_error(
                        call, Resources=[ec2_id(resources[kind], kind)], Tags=TAG
                    )[0]
                    == 503
                )
            with pytest.raises(client.Unavailable):
                user.tags.get(kind, resources[kind])
            user.ec2.create_tags(Resources=[ec2_id(resources['instance'])], Tags=TAG)
    finally:
        sandbox_cloud.restart(sandbox, [service], print)
    assert len(tagged(user, 'outage')) == 10
