"""Every action of EC2's that is served."""

from nova_tags.api.aws.ec2 import images, instances, places, tags, volumes

ACTIONS = {
    each.name: each
    for each in (
        tags.CREATE_TAGS,
        tags.DELETE_TAGS,
        places.DESCRIBE_AVAILABILITY_ZONES,
        images.DESCRIBE_IMAGES,
        instances.DESCRIBE_INSTANCES,
        places.DESCRIBE_REGIONS,
        volumes.DESCRIBE_SNAPSHOTS,
        tags.DESCRIBE_TAGS,
        volumes.DESCRIBE_VOLUMES,
    )
}
