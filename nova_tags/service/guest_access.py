"""Which servers' guests may read their own tags, and what they then see."""

import re
from collections.abc import Collection
from typing import NamedTuple

from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.resource_types import INSTANCE
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.store.guest_access import GuestAccessStore
from nova_tags.store.tags import TagStore

_FITS_A_PATH = re.compile(r'(?!\.\.?\Z)[A-Za-z0-9+=.,_:@-]+')


def is_listed(key: str) -> bool:
    """As on AWS. cloud-init fetches all that is listed, and fails at any other key."""
    return bool(_FITS_A_PATH.fullmatch(key))


class GuestAccess(NamedTuple):
    resource_key: ResourceKey
    enabled: bool
    unlisted_keys: list[str]


class GuestAccessService:
    def __init__(self, access: Access, store: GuestAccessStore, tags: TagStore) -> None:
        self._access = access
        self._store = store
        self._tags = tags

    def show(self, caller: Caller, server: lookup.Reference) -> GuestAccess:
        resource_key = lookup.resolve_all(self._access.as_reader(caller), [server])[0]
        return GuestAccess(
            resource_key, self._is_enabled(resource_key), self._unlisted(resource_key)
        )

    def check(self, caller: Caller, server: lookup.Reference) -> ResourceKey:
        """Refuse what ``set`` would."""
        return lookup.resolve_all(self._access.as_writer(caller), [server])[0]

    def set(
        self, caller: Caller, server: lookup.Reference, enabled: bool
    ) -> GuestAccess:
        resource_key = self.check(caller, server)
        result = GuestAccess(resource_key, enabled, self._unlisted(resource_key))
        if enabled:
            self._store.add(resource_key)
        else:
            self._store.remove([resource_key])
        return result

    def enabled(self, caller: Caller, uuids: Collection[str]) -> Collection[str]:
        """Choose among servers that the caller has already found."""
        return self._store.among(caller.project_id, uuids)

    def tags_seen_by(self, project_id: str, uuid: str) -> Tags | None:
        """For a guest that Nova has identified. None unless its owner allows it."""
        resource_key = ResourceKey(project_id, INSTANCE.name, uuid)
        return self._tags_of(resource_key) if self._is_enabled(resource_key) else None

    def _is_enabled(self, resource_key: ResourceKey) -> bool:
        return bool(
            self._store.among(resource_key.project_id, [resource_key.resource_id])
        )

    def _tags_of(self, resource_key: ResourceKey) -> Tags:
        return self._tags.tags_of([resource_key])[resource_key]

    def _unlisted(self, resource_key: ResourceKey) -> list[str]:
        return sorted(key for key in self._tags_of(resource_key) if not is_listed(key))
