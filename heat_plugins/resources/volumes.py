"""AWS::EC2::Volume and OS::Cinder::Volume."""

from typing import Any

from heat.engine.resources.aws.ec2 import volume as aws
from heat.engine.resources.openstack.cinder import volume as cinder

from heat_plugins.tagging import declared, metadata, mirrored, mixin


class Volume(mirrored.TaggedWithCopies, aws.Volume):
    """A Cinder volume, with EC2 tags."""

    ec2_type = 'volume'
    copies_class = metadata.InVolume
    properties_schema = {
        **aws.Volume.properties_schema,
        aws.Volume.TAGS: declared.list_schema(),
    }

    def _create_arguments(self) -> dict[str, Any]:
        return {**super()._create_arguments(), 'metadata': self.copies_at_create()}


class CinderVolume(mixin.Tagged, cinder.CinderVolume):
    """A Cinder volume, with EC2 tags."""

    ec2_type = 'volume'
    tags_property = 'ec2_tags'
    properties_schema = {
        **cinder.CinderVolume.properties_schema,
        tags_property: declared.map_schema(),
    }
