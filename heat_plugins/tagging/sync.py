"""Keeps one Heat resource's tags as its stack wants them.

No error in here changes the state of a resource that exists. It becomes a warning
event, and the next update tries again.
"""

import contextlib
import functools
from collections.abc import Iterable
from typing import Any

from heat_plugins.engine import events, stacks
from heat_plugins.tagging import (
    admission,
    api,
    attachment_lookup,
    policies,
    resource_tags,
    state,
)
from heat_plugins.tagging.attached_resources import AttachedResources
from heat_plugins.tagging.desired import DesiredTags
from heat_plugins.tagging.guest_access import GuestAccess
from heat_plugins.tagging.metadata import MetadataCopies
from heat_plugins.tagging.resource_tags import ResourceTags
from heat_plugins.tagging.server_cache import ServerCache
from heat_plugins.tagging.server_create import TaggingTransport
from heat_plugins.tagging.tagged_type import TaggedType
from heat_plugins.tagging.target import Target
from nova_tags import client
from nova_tags.model.records import Tags
from nova_tags.model.rules import Option

_WRITE_PROBLEM = 'Tags could not be written'


class TagSync:
    """The tagging of one resource, during one of Heat's actions."""

    def __init__(self, heat_resource: Any, tagged_type: TaggedType) -> None:
        self._resource = heat_resource
        self._type = tagged_type
        self._api = api.TagApi(heat_resource.context)
        self._options = [Option.DEFAULTS]
        # While a server is being created, this adds its tags to Nova's request.
        self.transport: TaggingTransport | None = None
        self.server_cache: ServerCache | None = None

    def before_create(self) -> Tags:
        """Refuse what breaks a policy, or return the tags to put in metadata."""
        with events.log_unless_refusal():
            state.clear(self._resource)
            if resource_type := self._type.resource_type:
                self._options = admission.admit(
                    self._resource, resource_type, self._desired.tags
                )
            if self._own and resource_type == 'instance':
                tags = self._desired.tags | self._own.automatic_tags()
                context = self._resource.context
                self.transport = TaggingTransport(context, tags, self._options)
        with self._warn_and_go_on(MetadataCopies.write_problem):
            if self._copies and self._type.stock_copies_tags:
                return self._copies.for_create(self._desired)
        return {}

    def required_tags(self, resource_type: str) -> Tags:
        """Return the desired tags that policies require of a resource of a type."""
        policy_set = policies.policy_set(self._resource, resource_type)
        return policy_set.required(self._desired.tags)

    def after_create(self) -> None:
        """Tag the resource as soon as it has an id."""
        written = self.transport.written if self.transport else None
        self.transport = None
        if self._type.resource_type == 'instance':
            self.server_cache = ServerCache()
        with self._warn_and_go_on(_WRITE_PROBLEM):
            self._warn_of_skipped()
            if self._own and written is not None:
                self._own.record(written)
            elif self._own:
                self._own.write_new(self._desired.tags, self._options)

    def during_build(self) -> None:
        with events.log_on_error(GuestAccess.write_problem):
            if self._guest_access:
                self._guest_access.enable_early()

    def after_build(self) -> None:
        for target in self._other_targets():
            with self._warn_and_go_on(target.write_problem):
                target.write_new(self._desired)

    def before_update(self) -> Tags:
        """Return the resource's own tags, as the old template gives them."""
        with self._warn_and_go_on(_WRITE_PROBLEM):
            if self._copies:
                self._copies.record_stock_copies(self._desired)
            return self._desired.own
        return {}

    def after_update(self, own_before: Tags, has_changed: bool) -> None:
        """Write all that differs. ``has_changed`` means that Heat did some work."""
        with self._warn_and_go_on(_WRITE_PROBLEM):
            self._warn_of_skipped()
            desired = self._desired
            removed = self._own.write(desired.tags, desired.own) if self._own else []
            if inherited := [key for key in removed if key not in own_before]:
                events.warn(
                    self._resource,
                    f'removed {resource_tags.listed(inherited)}, which neither a group '
                    f'nor the stack has any longer',
                )
        with self._warn_and_go_on(AttachedResources.write_problem):
            if self._attached and has_changed:
                self._attached.find_more()
        for target in self._other_targets():
            with self._warn_and_go_on(target.write_problem):
                target.write(self._desired)

    def drift(self) -> list[str]:
        """Return a sentence for each way in which the tags are not as desired."""
        found = []
        with events.warn_on_error(self._resource, 'Tags could not be checked'):
            if self._own:
                found += self._own.drift(self._desired.tags)
            for target in self._other_targets():
                found += target.drift(self._desired)
        return found

    def tag_snapshot(self, image_id: str) -> None:
        """Tag the image that Heat has just made of a server."""
        problem = f'The snapshot image {image_id} could not be tagged'
        with events.warn_on_error(self._resource, problem):
            assert self._attached
            found = attachment_lookup.of_server_snapshot(self._resource, image_id)
            self._attached.add_new(found, self._desired)

    def release(self) -> None:
        """Remove the ``aws:`` tags from a resource that is leaving Heat's care."""
        with self._warn_if_not_released():
            own = [self._own] if self._own else []
            attached = self._attached.tags() if self._attached else []
            _release(own + attached)

    def release_volumes(self) -> None:
        """Remove the ``aws:`` tags from the volumes that outlive a deleted server."""
        with self._warn_if_not_released():
            if self._attached:
                _release(self._attached.tags(attachment_lookup.VOLUME))

    @functools.cached_property
    def _props(self) -> Any:
        return stacks.stored_properties(self._resource)

    @functools.cached_property
    def _desired(self) -> DesiredTags:
        return self._type.desired_tags(self._resource, self._props)

    @functools.cached_property
    def _own(self) -> ResourceTags | None:
        if not self._type.resource_type:
            return None
        return ResourceTags(self._resource, self._api, self._type.resource_type)

    @functools.cached_property
    def _attached(self) -> AttachedResources | None:
        if not self._type.find_attached:
            return None
        return AttachedResources(self._resource, self._api, self._type, self._props)

    @functools.cached_property
    def _copies(self) -> MetadataCopies | None:
        if not self._type.metadata_api:
            return None
        return MetadataCopies(
            self._resource,
            self._type.metadata_api(self._resource),
            self._type.stock_copies_tags,
            self._props.get('metadata') or {},
        )

    @functools.cached_property
    def _guest_access(self) -> GuestAccess | None:
        if not self._type.wants_guest_access:
            return None
        is_wanted = self._type.wants_guest_access(self._props)
        return GuestAccess(self._resource, self._api, is_wanted)

    def _other_targets(self) -> list[Target]:
        with self._warn_and_go_on(_WRITE_PROBLEM):
            targets = self._guest_access, self._attached, self._copies
            return [target for target in targets if target]
        return []

    def _warn_of_skipped(self) -> None:
        for message in self._desired.skipped:
            events.warn(self._resource, message)

    def _warn_and_go_on(self, problem: str) -> contextlib.AbstractContextManager[None]:
        advice = 'The next update tries again.'
        return events.warn_on_error(self._resource, problem, advice)

    def _warn_if_not_released(self) -> contextlib.AbstractContextManager[None]:
        problem = "The 'aws:' tags could not be removed"
        return events.warn_on_error(self._resource, problem)


def _release(resources: Iterable[ResourceTags]) -> None:
    for tags in resources:
        # What is gone has no tags, and nor has a cloud without the API.
        with events.ignore_expected(
            'No tags to release', client.NotFound, client.NotInstalled
        ):
            tags.release()
