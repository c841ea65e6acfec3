"""Lets an EC2 key's requests share a token, which the services then have in cache.

Keystone checks every signature, and issues a new token each time. Another service would
have to ask Keystone about each of those. An earlier token stands in only for a new one
that grants exactly the same, so a deleted key or a removed role takes effect at once.
"""

import threading
from collections.abc import Hashable

import cachetools
from keystoneauth1.access import AccessInfo

_MAX_KEYS = 10_000
_SECONDS = 60


class RecentTokens:
    """One for each process."""

    def __init__(self) -> None:
        self._by_key: cachetools.TTLCache[str, tuple[Hashable, str]] = (
            cachetools.TTLCache(_MAX_KEYS, _SECONDS)
        )
        self._lock = threading.Lock()

    def equivalent_to(self, token: AccessInfo, access_key: str) -> str | None:
        """Return an earlier token of the key, or note this one for later requests."""
        grant = _grant(token)
        with self._lock:
            earlier_grant, earlier = self._by_key.get(access_key, (None, None))
            if earlier_grant == grant:
                return earlier
            self._by_key.pop(access_key, None)
            if not token.will_expire_soon(10 * _SECONDS):
                self._by_key[access_key] = grant, token.auth_token or ''
        return None


def _grant(token: AccessInfo) -> Hashable:
    return (
        token.user_id,
        token.project_id,
        frozenset(token.role_ids or ()),
        token.is_admin_project,
        token.trust_id,
        getattr(token, 'application_credential_id', None),
    )
