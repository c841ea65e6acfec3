"""Anyone can choose an image's UUID, and offer it to any project."""

import uuid

import pytest

from nova_tags import client
from tests.support.cloud import aws_filters, aws_tags, ec2_error, ec2_id, unique


@pytest.fixture
def offer(stranger, project):
    made = []

    def make(how, **fields):
        visibility = 'community' if how == 'community' else 'shared'
        made.append(image := stranger.create_image(visibility=visibility, **fields))
        if how != 'community':
            stranger.sdk.image.add_member(image, member=project.project_id)
            project.sdk.image.update_member(project.project_id, image, status=how)
        return image

    yield make
    for each in made:
        stranger.sdk.image.delete_image(each)


def like(image):
    return image[:-12] + uuid.uuid4().hex[:12]


def listed(user, **arguments):
    return {each['ImageId'] for each in user.ec2.describe_images(**arguments)['Images']}


@pytest.mark.parametrize('how', ['community', 'pending', 'rejected'])
def test_a_stranger_can_neither_block_an_id_nor_inherit_it(cloud, project, offer, how):
    own = project.create_image()
    for real in (cloud.image, own):
        offer(how, id=like(real))
        project.ec2.create_tags(
            Resources=[ec2_id(real, 'image')], Tags=aws_tags({'k': ''})
        )
    assert {tag.resource_id for tag in project.tags.list()} == {cloud.image, own}
    project.sdk.image.delete_image(own)
    gone = ec2_id(own, 'image')
    assert (
        ec2_error(project.ec2.describe_images, ImageIds=[gone])[1]
        == 'InvalidAMIID.NotFound'
    )
    assert listed(project, Filters=aws_filters({'image-id': gone})) == set()


def test_lists_have_what_glances_own_has(cloud, stranger, project, offer):
    name = unique()
    made = {
        how: offer(how, name=name)
        for how in ('community', 'pending', 'rejected', 'accepted')
    }
    hidden = project.create_image(name=name, os_hidden=True)
    by_name = aws_filters({'name': name})
    ids = {how: ec2_id(each, 'image') for how, each in made.items()}

    assert listed(project, Filters=by_name) == {ids['accepted']}
    assert listed(cloud.admin, Filters=by_name) == set()
    found = project.tags.resources('image', name=name)
    assert {each.resource_id for each in found} == {made['accepted'], hidden}

    assert listed(project, Filters=by_name, Owners=[stranger.project_id]) == {
        *ids.values()
    }
    assert listed(project, ImageIds=[made['pending'], hidden]) == {
        ids['pending'],
        ec2_id(hidden, 'image'),
    }
    with pytest.raises(client.NotFound):
        project.tags.get('image', ids['community'])
    project.tags.update('image', made['community'], {'k': 'v'})
    assert project.tags.get('image', ids['community']) == {'k': 'v'}
    assert listed(project, Filters=aws_filters({'tag:k': 'v'})) == {ids['community']}


def test_a_deactivated_image_is_listed_only_if_asked_for(project):
    image = project.create_image()
    project.sdk.image.deactivate_image(image)
    assert listed(project, Owners=['self']) == set()
    assert listed(project, Owners=['self'], IncludeDisabled=True) == {
        ec2_id(image, 'image')
    }
