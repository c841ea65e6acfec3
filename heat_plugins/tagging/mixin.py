"""Calls ``TagSync`` at each step of a resource's life."""

import functools
from collections.abc import Generator
from typing import Any

from heat.engine import resource

from heat_plugins.engine import events, nesting
from heat_plugins.tagging import admission, drift, guards, no_value, validation
from heat_plugins.tagging.sync import TagSync
from heat_plugins.tagging.tagged_type import TaggedType
from heat_plugins.tagging.volume_create import ServiceTransport
from nova_tags.model import heat

Task = Generator[Any, None, None]

# The client and its manager, for each type that a guard can hold up.
_MANAGERS = {'instance': ('nova', 'servers'), 'volume': ('cinder', 'volumes')}


def is_retained(heat_resource: Any) -> bool:
    is_abandoned = heat_resource.abandon_in_progress
    return is_abandoned or heat_resource.t.deletion_policy() == heat_resource.t.RETAIN


class TagsMixin(resource.Resource):
    """Comes before the stock class. A resource with ``external_id`` is left alone."""

    tagged_type: TaggedType

    # The tagging of the create that is under way.
    _creating: TagSync | None = None
    # The drift that the check under way has found.
    _drift: list[str] = []

    def __init__(self, name: str, definition: Any, stack: Any) -> None:
        definition = no_value.remove(definition, self.tagged_type.tags_property)
        super().__init__(name, definition, stack)

    def tag_sync(self) -> TagSync:
        return TagSync(self, self.tagged_type)

    @property
    def is_tagged(self) -> bool:
        if self.external_id is not None:
            return False
        if self.tagged_type.resource_type:
            return self.resource_id is not None
        # A type that only connects others may have no id.
        return self.action != self.INIT and self.state != (self.CREATE, self.FAILED)

    def validate_template(self) -> Any:
        result = super().validate_template()
        with events.log_unless_refusal():
            if nesting.can_refuse(self.stack):
                validation.validate_resource(self, self.tagged_type)
        return result

    def handle_create(self) -> Any:
        self._creating = self.tag_sync()
        copies = self._creating.before_create()
        given = self.properties.data
        if name := self.tagged_type.tags_property:
            # The stock handler puts what it finds here in metadata, or sends it to a
            # service that would refuse it.
            entries = [
                {heat.KEY: key, heat.VALUE: value} for key, value in copies.items()
            ]
            self.properties.data = {**given, name: entries}
            if not entries:
                del self.properties.data[name]
        try:
            progress = super().handle_create()
        finally:
            self.properties.data = given
        self._creating.after_create()
        return progress

    def client(self, name: str | None = None, version: Any = None) -> Any:
        stock = super().client(name, version)
        if self._is_removing_member(name):
            _, manager_name = _MANAGERS[self.tagged_type.resource_type or '']
            stock = guards.MemberTransport(self.context).wrap(stock, manager_name)
        if self.tagged_type.resource_type == 'volume' and name in (None, 'cinder'):
            required_tags = self.tag_sync().required_tags
            return ServiceTransport(self.context, required_tags).wrap(stock)
        transport = self._creating and self._creating.transport
        return transport.wrap(stock) if transport and name in (None, 'nova') else stock

    def _is_removing_member(self, client_name: str | None) -> bool:
        """An update can rebuild a server."""
        own_client, _ = _MANAGERS.get(
            self.tagged_type.resource_type or '', (None, None)
        )
        if not own_client or client_name not in (None, own_client):
            return False
        is_removing = (
            self.action in (self.DELETE, self.UPDATE)
            and self.status == self.IN_PROGRESS
        )
        return is_removing and self._is_group_member

    @functools.cached_property
    def _is_group_member(self) -> bool:
        with events.log_on_error("The resource's group could not be found"):
            return guards.is_in_scaling_group(self.stack)
        return False

    def client_plugin(self, name: str | None = None) -> Any:
        stock = super().client_plugin(name)
        cache = self._creating and self._creating.server_cache
        return cache.wrap(stock) if cache and name in (None, 'nova') else stock

    def check_create_complete(self, *progress: Any) -> bool:
        if self._creating:
            self._creating.during_build()
        stock_check = getattr(super(), 'check_create_complete', None)
        if stock_check and not stock_check(*progress):
            return False
        if self._creating:
            self._creating.after_build()
            self._creating = None
        return True

    def handle_adopt(self, *args: Any, **kwargs: Any) -> Any:
        progress = super().handle_adopt(*args, **kwargs)
        if self.is_tagged:
            sync = self.tag_sync()
            sync.after_update(sync.before_update(), has_changed=True)
        return progress

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Task:
        """Write the tags after Heat's own update, even if that had nothing to do.

        So a tag that has drifted or comes from the stack never makes Heat update a
        resource, which may be locked, gone, or restricted by the environment.
        """
        after = no_value.remove(after, self.tagged_type.tags_property)
        # A signal to a group leaves its running members alone.
        if not self.is_tagged or nesting.is_scaling(self.stack):
            yield from super().update(after, *args, **kwargs)
            return
        admission.check_replacement(self, self.tagged_type, after)
        guards.check_replacement(self, after)
        own_before = self.tag_sync().before_update()
        last_updated = self.updated_time
        yield from super().update(after, *args, **kwargs)
        has_changed = self.updated_time != last_updated
        self.tag_sync().after_update(own_before, has_changed)
        drift.clear_status_reason(self)

    def action_handler_task(
        self, action: str, args: Any = None, action_prefix: str | None = None
    ) -> Task:
        """Keep a change of tags from the stock update handler."""
        if action == self.UPDATE and self.tagged_type.tags_property in args[-1]:
            _, template_changes, property_changes = args
            # Some handlers would write the tags over the whole of the metadata.
            del property_changes[self.tagged_type.tags_property]
            # Others fail if there is nothing left to do.
            if not (property_changes or template_changes.metadata_changed()):
                return
        yield from super().action_handler_task(action, args, action_prefix)

    def handle_check(self) -> Any:
        stock_check = getattr(super(), 'handle_check', None)
        progress = stock_check() if stock_check else None
        self._drift = self.tag_sync().drift() if self.is_tagged else []
        return progress

    def state_set(self, action: str, status: str, *args: Any, **kwargs: Any) -> None:
        if self._drift and (action, status) == (self.CHECK, self.COMPLETE):
            args, self._drift = (drift.status_reason(self._drift),), []
        super().state_set(action, status, *args, **kwargs)

    def delete(self) -> Task:
        is_tagged = self.is_tagged
        if is_tagged and is_retained(self):
            self.tag_sync().release()
        yield from super().delete()
        if is_tagged and not is_retained(self):
            self.tag_sync().release_volumes()
