"""This worker's copy of which projects an enforced policy binds, and for which types.

While the policies cannot be read, the copy decides who gets 503. nova-api reads them
from the tag database, and the filter in Cinder from nova-api.
"""

import itertools
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from oslo_log import log

from nova_tags.model import compliance, errors, resource_types
from nova_tags.model.policies import GUARDS, KEYS, Policy
from nova_tags.service import background
from nova_tags.service.saved_policies import ByOwner, SavedPolicies

LOG = log.getLogger(__name__)


class Polling(NamedTuple):
    # Seconds between two reads.
    interval: float
    # A policy that binds a new project is answered this many seconds after it is
    # stored. So a copy that is read at least this often has every answered policy.
    max_lag: float


# By the service whose workers poll.
POLLING = {resource_types.NOVA: Polling(0.5, 1.5), resource_types.CINDER: Polling(2, 3)}


class Source(Protocol):
    def changed_since(self, known: Mapping[str, str]) -> ByOwner:
        """Return the revision and the policies of each owner that has a new one."""

    def was_never_created(self) -> bool: ...


def binds(policies: Iterable[Policy], project_id: str, type_name: str) -> bool:
    """Tell whether a new resource has to meet an enforced policy."""
    return any(
        policy.has(KEYS) and policy.binds(project_id) and policy.covers(type_name)
        for policy in compliance.enforced(policies)
    )


def wait_for_workers(
    new: Policy, stored: Iterable[Policy], services: Iterable[str]
) -> None:
    """Return once every worker of these services knows whom a policy binds."""
    wider = [
        policy
        for policy in compliance.enforced(stored)
        if policy.includes_scope_of(new)
    ]

    def is_new(field: str, type_name: str) -> bool:
        is_known = any(
            policy.has(field) and policy.covers(type_name) for policy in wider
        )
        return new.has(field) and new.covers(type_name) and not is_known

    lags = [
        POLLING[service].max_lag
        for service in services
        for type_name in resource_types.created_in(service)
        if is_new(KEYS, type_name) or is_new(GUARDS, type_name)
    ]
    if lags and compliance.enforced([new]):
        time.sleep(max(lags))


class BoundProjects:
    def __init__(
        self,
        connect: Callable[[], Source],
        spool_directory: Path,
        clock: Callable[[], float] = time.monotonic,
        service: str = resource_types.NOVA,
    ) -> None:
        """``connect`` returns a source that shares no connection with our requests."""
        self._connect = connect
        self._saved = SavedPolicies(spool_directory, service)
        self._clock = clock
        self._polling = POLLING[service]
        self._revisions: dict[str, str] = {}
        # By the project that owns them. None is the cloud.
        self._scopes: dict[str | None, list[Policy]] = {}
        self._has_guards = False
        # The start and the end of the last read that succeeded.
        self._asked_at: float | None = None
        self._read_at: float | None = None
        # The start of the first read that has failed or has not ended yet.
        self._waiting_since: float | None = None
        self._has_failed = False
        self.task = background.PeriodicTask(
            'policies', self._polling.interval, self.refresh, prepare=self.connect
        )

    def connect(self) -> None:
        self._source = self._connect()
        self.refresh()

    def refresh(self) -> None:
        asked_at = self._clock()
        if self._waiting_since is None:
            self._waiting_since = asked_at
        try:
            self._read()
        except errors.Unavailable as error:
            if not self._has_failed:
                LOG.error('Tag policies cannot be read: %r', error.__cause__ or error)
            self._has_failed = True
            self._share_copy()
            return
        may_end_outage = self._has_failed or self._read_at is None
        self._asked_at, self._read_at = asked_at, self._clock()
        self._waiting_since, self._has_failed = None, False
        if may_end_outage:
            self._saved.remove()

    def may_be_bound(self, project_id: str, type_name: str) -> bool:
        return self._is_unreliable or binds(
            self._scopes_of(project_id), project_id, type_name
        )

    def may_be_guarded(self, project_id: str | None) -> bool:
        """None asks about any project."""
        if self._is_unreliable:
            return True
        if project_id is None:
            return self._has_guards
        scopes = self._scopes_of(project_id)
        return any(policy.has(GUARDS) and policy.binds(project_id) for policy in scopes)

    def is_surely_unguarded(self, project_id: str | None) -> bool:
        """Tell whether a request can go on without reading the policies."""
        is_usable = self.is_current or self.database_is_down
        return is_usable and not self.may_be_guarded(project_id)

    def _scopes_of(self, project_id: str) -> list[Policy]:
        return [*self._scopes.get(None, ()), *self._scopes.get(project_id, ())]

    @property
    def _is_unreliable(self) -> bool:
        """Unless the copy was current when an outage began, any may be bound."""
        began, read_at = self._waiting_since or self._clock(), self._read_at
        return read_at is None or began - read_at > self._polling.max_lag

    @property
    def is_current(self) -> bool:
        """Whether the copy has every policy whose request has been answered."""
        asked_at = self._asked_at
        return asked_at is not None and self._clock() - asked_at < self._polling.max_lag

    @property
    def database_is_down(self) -> bool:
        since = self._waiting_since
        return since is not None and self._clock() - since > self._polling.interval

    def _read(self) -> None:
        try:
            changed = self._source.changed_since(self._revisions)
        except errors.Unavailable:
            if self._revisions or not self._source.was_never_created():
                raise
            return
        self._update(changed)

    def _share_copy(self) -> None:
        """Save a reliable copy for the host's other workers, or else take theirs."""
        if not self._is_unreliable:
            self._saved.save(
                {
                    owner: (revision, self._scopes[owner or None])
                    for owner, revision in self._revisions.items()
                }
            )
        elif (saved := self._saved.load()) is not None:
            self._update(saved)
            self._read_at = self._waiting_since

    def _update(self, changed: ByOwner) -> None:
        for owner, (revision, policies) in changed.items():
            enforced = compliance.enforced(policies)
            self._scopes[owner or None] = [
                policy.without_rules() for policy in enforced
            ]
            self._revisions[owner] = revision
        if changed:
            scopes = itertools.chain.from_iterable(self._scopes.values())
            self._has_guards = any(policy.has(GUARDS) for policy in scopes)
