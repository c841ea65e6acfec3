"""What tagging needs to know about one Heat type."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from heat.engine import properties

from heat_plugins.engine.member_plan import MemberPlan
from heat_plugins.tagging import desired, metadata, schemas
from heat_plugins.tagging.attachment_lookup import Lookup
from nova_tags.model import heat, heat_tags


@dataclasses.dataclass(frozen=True)
class TaggedType:
    # The class that TagsMixin goes on top of.
    base_class: Any
    # The type's name in the tag API, and the property with its own tags. A type has
    # neither if only its attached resources are tagged.
    resource_type: str | None = None
    tags_property: str | None = None
    other_properties: Mapping[str, properties.Schema] = dataclasses.field(
        default_factory=dict
    )
    # Finds the resources that are created along with this one, such as its ports.
    find_attached: Lookup | None = None
    # The property that gives a server's own tags to its volumes.
    propagation_property: str | None = None
    # Reads and writes the metadata in which some tags have copies.
    metadata_api: type[metadata.MetadataApi] | None = None
    # Tells from the properties whether the guest may read its tags.
    wants_guest_access: Callable[[Any], bool] | None = None

    @property
    def added_properties(self) -> dict[str, properties.Schema]:
        added = dict(self.other_properties)
        if self.tags_property:
            added[self.tags_property] = schemas.TAGS[self.tags_property]
        return added

    @property
    def stock_copies_tags(self) -> bool:
        """Whether the stock type writes its ``Tags`` to metadata."""
        return bool(self.metadata_api) and self.tags_property == heat.AWS_TAGS

    def desired_tags(self, heat_resource: Any, props: Any) -> desired.DesiredTags:
        given = heat_tags.pairs(props[self.tags_property]) if self.tags_property else []
        # A group's first members are defined before the group's Ref exists.
        for key in MemberPlan.for_member(heat_resource).ref_keys:
            given.append((key, heat_resource.stack.id or ''))
        return desired.for_resource(heat_resource, given)
