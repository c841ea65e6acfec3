"""Tags of the resources that are created along with a Heat resource.

A server's ports, boot volume and snapshot images are examples. They get the Heat
resource's automatic tags, and the tags of its groups and stacks.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from heat_plugins.engine import events
from heat_plugins.tagging import api, attachment_lookup, desired, state, target
from heat_plugins.tagging.attachment_lookup import Attached
from heat_plugins.tagging.desired import DesiredTags
from heat_plugins.tagging.resource_tags import ResourceTags
from heat_plugins.tagging.tagged_type import TaggedType
from nova_tags import client
from nova_tags.model.records import Tags
from nova_tags.model.rules import Option


class AttachedResources(target.Target):
    write_problem = 'Tags could not be written to the attached resources'

    def __init__(
        self,
        heat_resource: Any,
        tag_api: api.TagApi,
        tagged_type: TaggedType,
        props: Any,
    ) -> None:
        self._resource = heat_resource
        self._api = tag_api
        self._type = tagged_type
        self._props = props

    def write_new(self, desired: DesiredTags) -> None:
        self.add_new(self._find(is_new=True), desired)

    def add_new(self, found: Attached, desired: DesiredTags) -> None:
        """Record and tag resources that were created just now."""
        self._record(self._known | found)
        for attached_id, resource_type in found.items():
            with self._writing(attached_id) as tags:
                wanted = self._wanted(resource_type, desired)
                tags.write_new(wanted, [Option.DEFAULTS])

    def find_more(self) -> None:
        """Record the resources that an update has added."""
        self._record(self._known | self._find(is_new=False))

    def write(self, desired: DesiredTags) -> None:
        if state.read(self._resource, state.ATTACHED) is None:
            self.find_more()
        for attached_id, resource_type in self._known.items():
            with self._writing(attached_id) as tags:
                tags.write(self._wanted(resource_type, desired))

    def drift(self, desired: DesiredTags) -> list[str]:
        found = []
        for attached_id, resource_type in self._known.items():
            with events.ignore_expected(
                'An attached resource is gone', client.NotFound
            ):
                wanted = self._wanted(resource_type, desired)
                found += self._tags_of(attached_id).drift(wanted)
        return found

    def tags(self, only_type: str | None = None) -> list[ResourceTags]:
        return [
            self._tags_of(attached_id)
            for attached_id, resource_type in self._known.items()
            if only_type in (None, resource_type)
        ]

    @property
    def _known(self) -> Attached:
        return state.read(self._resource, state.ATTACHED) or {}

    def _record(self, attached: Attached) -> None:
        state.write(self._resource, state.ATTACHED, attached)

    def _find(self, is_new: bool) -> Attached:
        assert self._type.find_attached
        return self._type.find_attached(self._resource, self._props, is_new)

    def _tags_of(self, attached_id: str) -> ResourceTags:
        resource_type = self._known[attached_id]
        return ResourceTags(self._resource, self._api, resource_type, attached_id)

    def _wanted(self, resource_type: str, of_parent: DesiredTags) -> Tags:
        if resource_type in (attachment_lookup.IMAGE, attachment_lookup.SNAPSHOT):
            return of_parent.tags
        propagation = self._type.propagation_property
        is_volume = resource_type == attachment_lookup.VOLUME
        if is_volume and propagation and self._props[propagation]:
            return of_parent.tags
        return desired.for_resource(self._resource, []).tags

    @contextlib.contextmanager
    def _writing(self, attached_id: str) -> Iterator[ResourceTags]:
        """Keep trouble with one resource from holding up the others."""
        tags, known = self._tags_of(attached_id), self._known
        try:
            yield tags
        except client.NotFound:
            tags.record(None)
            del known[attached_id]
            self._record(known)
        except client.Refused as error:
            events.warn(
                self._resource,
                f'the {known[attached_id]} {attached_id} could not be tagged: {error}',
            )
