"""The properties that let a server's guest read its tags from the metadata service."""

import contextlib
from collections.abc import Collection
from typing import Any

from heat.engine import constraints, properties

from heat_plugins.engine import nesting
from heat_plugins.tagging import api, mixin
from nova_tags import client

# In the resource's data, unless Heat has left the guest without access.
_STATE, _ON, _UNSURE = 'ec2_tags_guest', 'on', 'unsure'
_PURPOSE = "Whether the guest can read the server's tags from the metadata service."


class _GuestAccess(mixin.Tagged):
    def wants_guest_access(self, props: Any) -> bool:
        raise NotImplementedError

    def check_create_complete(self, *args: Any) -> bool:
        # While the server is being built, so that a boot script finds its tags.
        if self.wants_guest_access(self.properties) and _STATE not in self.data():
            with contextlib.suppress(client.ClientError):
                self._set_guest_access(True)
        return super().check_create_complete(*args)

    def after_tagging(self, props: Any, at_stake: Collection[str]) -> None:
        wanted = self.wants_guest_access(props)
        if self.data().get(_STATE) != (_ON if wanted else None):
            asked_for = () if nesting.is_scaling(self.stack) else [_STATE]
            done = 'shown to the guest' if wanted else 'hidden from the guest'
            with self.tolerating(asked_for, done):
                self._set_guest_access(wanted)
        super().after_tagging(props, at_stake)

    def _set_guest_access(self, enabled: bool) -> None:
        # First, so that a rollback knows of a write whose answer was lost.
        self.data_set(_STATE, _UNSURE)
        api.ResourceTags(self, self.ec2_type).set_guest_access(enabled)
        if enabled:
            self.data_set(_STATE, _ON)
        else:
            self.data_delete(_STATE)


class OfServer(_GuestAccess):
    GUEST_ACCESS = 'ec2_tags_guest_access'
    properties_schema = {
        GUEST_ACCESS: properties.Schema(
            properties.Schema.BOOLEAN, _PURPOSE, update_allowed=True
        )
    }

    def wants_guest_access(self, props: Any) -> bool:
        return bool(props[self.GUEST_ACCESS])


class OfInstance(_GuestAccess):
    METADATA_OPTIONS, METADATA_TAGS = 'MetadataOptions', 'InstanceMetadataTags'
    properties_schema = {
        METADATA_OPTIONS: properties.Schema(
            properties.Schema.MAP,
            'Options of the metadata service.',
            schema={
                METADATA_TAGS: properties.Schema(
                    properties.Schema.STRING,
                    _PURPOSE,
                    constraints=[constraints.AllowedValues(['enabled', 'disabled'])],
                    update_allowed=True,
                )
            },
            update_allowed=True,
        )
    }

    def wants_guest_access(self, props: Any) -> bool:
        return (props[self.METADATA_OPTIONS] or {}).get(self.METADATA_TAGS) == 'enabled'
