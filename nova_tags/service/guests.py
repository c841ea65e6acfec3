"""Which servers' guests may read their own tags, and what they then see."""

import re
from collections.abc import Collection
from typing import NamedTuple

from nova_tags import policy
from nova_tags.model.records import Holder, Tags
from nova_tags.resources import lookup
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service.access import Access
from nova_tags.store.guests import GuestStore
from nova_tags.store.tags import TagStore

_FITS_A_PATH = re.compile(r'(?!\.\.?\Z)[A-Za-z0-9+=.,_:@-]+')


def is_listed(key: str) -> bool:
    """As on AWS. cloud-init fetches all that is listed, and fails at any other key."""
    return bool(_FITS_A_PATH.fullmatch(key))


class GuestAccess(NamedTuple):
    holder: Holder
    enabled: bool
    unlisted_keys: list[str]


class Guests:
    def __init__(self, access: Access, store: GuestStore, tags: TagStore) -> None:
        self._access = access
        self._store = store
        self._tags = tags

    def show(self, caller: Caller, server: lookup.Reference) -> GuestAccess:
        holder = self._find(caller, server, policy.READ, policy.READ_ALL_PROJECTS)
        return GuestAccess(holder, self._is_enabled(holder), self._unlisted(holder))

    def check(self, caller: Caller, server: lookup.Reference) -> Holder:
        """Refuse what ``set`` would."""
        return self._find(caller, server, policy.WRITE, policy.WRITE_ALL_PROJECTS)

    def set(
        self, caller: Caller, server: lookup.Reference, enabled: bool
    ) -> GuestAccess:
        holder = self.check(caller, server)
        result = GuestAccess(holder, enabled, self._unlisted(holder))
        if enabled:
            self._store.add(holder)
        else:
            self._store.remove([holder])
        return result

    def enabled(self, caller: Caller, uuids: Collection[str]) -> Collection[str]:
        """Choose among servers that the caller has already found."""
        return self._store.among(caller.project_id, uuids)

    def tags_seen_by(self, project_id: str, uuid: str) -> Tags | None:
        """For a guest that Nova has identified. None unless its owner allows it."""
        holder = Holder(project_id, INSTANCE.name, uuid)
        return self._tags_of(holder) if self._is_enabled(holder) else None

    def forget(self, holders: Collection[Holder]) -> None:
        self._store.remove(holders)

    def _find(
        self, caller: Caller, server: lookup.Reference, rule: str, privilege: str
    ) -> Holder:
        self._access.require(caller, rule)
        all_projects = self._access.has_privilege(caller, privilege)
        return lookup.resolve_all(caller, [server], all_projects)[0]

    def _is_enabled(self, holder: Holder) -> bool:
        return bool(self._store.among(holder.project_id, [holder.resource_id]))

    def _tags_of(self, holder: Holder) -> Tags:
        return self._tags.tags_of([holder])[holder]

    def _unlisted(self, holder: Holder) -> list[str]:
        return sorted(key for key in self._tags_of(holder) if not is_listed(key))
