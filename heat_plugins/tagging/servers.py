"""What the two types of server have in common."""

from typing import Any

from heat.engine import properties

from heat_plugins.tagging import birth, companions, metadata, mirrored
from heat_plugins.tagging.declared import Tags


def propagation_schema() -> properties.Schema:
    return properties.Schema(
        properties.Schema.BOOLEAN,
        "Whether the volumes that Nova makes for the server get the server's own tags.",
        update_allowed=True,
    )


class TaggedServer(
    birth.BornTagged, companions.HasCompanions, mirrored.TaggedWithCopies
):
    ec2_type = 'instance'
    copies_class = metadata.InServer
    propagation_property: str

    def companion_tags(self, kind: str, props: Any) -> Tags:
        if kind == companions.VOLUME and props[self.propagation_property]:
            return self.due_tags(props).tags
        return super().companion_tags(kind, props)
