"""This worker's copy of which projects an enforced policy for servers binds.

While the tag database is down, the copy decides who gets 503.
"""

import time
from collections.abc import Callable, Iterable

from oslo_log import log

from nova_tags.model import errors
from nova_tags.model.policies import ENFORCE, Policy
from nova_tags.model.resource_types import INSTANCE
from nova_tags.service import background
from nova_tags.store.policies import PolicyStore

LOG = log.getLogger(__name__)

# Seconds between two reads.
POLL_INTERVAL = 0.5
# A policy that binds a new project is answered this many seconds after it is stored.
# So a copy that is read at least this often has every policy that was answered.
MAX_LAG = 1.5


def enforced_for_servers(policies: Iterable[Policy]) -> list[Policy]:
    return [
        policy
        for policy in policies
        if policy.mode == ENFORCE and policy.covers(INSTANCE.name)
    ]


def wait_for_workers(new: Policy, stored: Iterable[Policy]) -> None:
    """Return once every worker that reaches the database knows whom a policy binds."""
    is_known = any(
        policy.includes_scope_of(new) for policy in enforced_for_servers(stored)
    )
    if enforced_for_servers([new]) and not is_known:
        time.sleep(MAX_LAG)


class BoundProjects:
    def __init__(
        self,
        connect: Callable[[], PolicyStore],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """``connect`` returns a store that shares no connection with our requests."""
        self._connect = connect
        self._clock = clock
        self._revisions: dict[str, str] = {}
        # By the project that owns them. None is the cloud.
        self._scopes: dict[str | None, list[Policy]] = {}
        self._read_at: float | None = None
        # The start of the first read that has failed or has not ended yet.
        self._waiting_since: float | None = None
        self._has_logged_failure = False
        self.task = background.PeriodicTask(
            'policies', POLL_INTERVAL, self.refresh, prepare=self.connect
        )

    def connect(self) -> None:
        self._store = self._connect()
        self.refresh()

    def refresh(self) -> None:
        if self._waiting_since is None:
            self._waiting_since = self._clock()
        try:
            self._read()
        except errors.Unavailable as error:
            if not self._has_logged_failure:
                LOG.error('Tag policies cannot be read: %r', error.__cause__ or error)
            self._has_logged_failure = True
            return
        self._read_at, self._waiting_since = self._clock(), None
        self._has_logged_failure = False

    def may_be_bound(self, project_id: str) -> bool:
        """Without a current copy, any project may be."""
        waiting_since, read_at = self._waiting_since, self._read_at
        if read_at is None or (waiting_since or self._clock()) - read_at > MAX_LAG:
            return True
        scopes = [*self._scopes.get(None, ()), *self._scopes.get(project_id, ())]
        return any(policy.binds(project_id) for policy in scopes)

    @property
    def database_is_down(self) -> bool:
        since = self._waiting_since
        return since is not None and self._clock() - since > POLL_INTERVAL

    def _read(self) -> None:
        try:
            changed = self._store.changed_since(self._revisions)
        except errors.Unavailable:
            if self._revisions or not self._store.was_never_created():
                raise
            return
        for owner, (revision, policies) in changed.items():
            scopes = [
                policy.without_rules() for policy in enforced_for_servers(policies)
            ]
            self._scopes[owner or None] = scopes
            self._revisions[owner] = revision
