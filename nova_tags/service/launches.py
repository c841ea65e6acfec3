"""Writes the tags of new servers, even if the worker that admitted them is killed.

A launch is recorded before Nova acts. The transaction that writes its tags removes the
record, and every worker finishes the launches whose records were left behind. While
the tag database is down, the record waits in this host's spool.
"""

import contextlib
import datetime
import enum
import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from oslo_log import log

from nova_tags.backends import new_servers
from nova_tags.model import errors, rules, times
from nova_tags.model.launches import Launch
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.resource_types import INSTANCE
from nova_tags.model.rules import Option
from nova_tags.model.servers import Server
from nova_tags.service import background
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.launch_admission import Admission
from nova_tags.service.writer import Writer
from nova_tags.spool import Spool
from nova_tags.store.launches import AlreadyFinished, LaunchStore
from nova_tags.store.tags import TagStore

LOG = log.getLogger(__name__)

# A younger launch is left to its own request.
_MIN_AGE = datetime.timedelta(seconds=5)
# A launch that has no server after this long never had one.
_MAX_AGE = datetime.timedelta(days=1)


class Recorded(enum.Enum):
    IN_DATABASE = enum.auto()
    IN_SPOOL = enum.auto()
    NOWHERE = enum.auto()


class Accepted(NamedTuple):
    """What Nova's answer and the request tell of the new servers."""

    first_uuid: str | None
    reservation_id: str | None
    # None if the quota decides between min_count and max_count.
    server_count: int | None


class Launches:
    def __init__(
        self,
        store: LaunchStore,
        spool: Spool,
        tags: TagStore,
        writer: Writer,
        bound: BoundProjects,
    ) -> None:
        self._store = store
        self._spool = spool
        self._tags = tags
        self._writer = writer
        self._bound = bound
        # By request id.
        self._next_try: dict[str, datetime.datetime] = {}

    def can_spool(self) -> bool:
        return self._spool.is_writable()

    def record(self, admission: Admission) -> Recorded:
        """Raise if the launch needs its tags, and they cannot be written."""
        launch = admission.launch
        if not launch.has_tags:
            return Recorded.NOWHERE
        if admission.needs_tags:
            self._writer.probe(
                admission.write_context, launch.project_id, INSTANCE.name, launch.tags
            )
            self._store.add(launch)
            return Recorded.IN_DATABASE
        if not admission.database_is_down:
            with contextlib.suppress(errors.Unavailable):
                self._store.add(launch)
                return Recorded.IN_DATABASE
        is_spooled = self._spool.add(launch.request_id, launch.to_document())
        return Recorded.IN_SPOOL if is_spooled else Recorded.NOWHERE

    def discard(self, launch: Launch, recorded: Recorded) -> None:
        """Remove the record of a launch that left no server."""
        if recorded is Recorded.IN_SPOOL:
            self._spool.remove(launch.request_id)
        elif recorded is Recorded.IN_DATABASE:
            # A record with no server does no harm, and is removed in time.
            with contextlib.suppress(errors.Unavailable):
                self._store.remove(launch)

    def finish(self, admission: Admission, accepted: Accepted) -> None:
        """Write the tags, or raise if a policy that has come since refuses them."""
        launch, write_context = admission.launch, admission.write_context
        if not (launch.has_tags or self._has_new_defaults(admission)):
            return
        names = _names(launch, new_servers.by_answer(launch, *accepted))

        def plan(
            validator: WriteValidator, resource_key: ResourceKey, current: Tags
        ) -> rules.Edit:
            tags = _with_name(validator, launch, names[resource_key])
            return rules.Edit(
                validator.validate_new(launch.project_id, INSTANCE.name, tags)
            )

        remove_record = functools.partial(self._store.remove_in, launch)
        self._writer.write(
            write_context.for_creation(names), names, plan, [remove_record]
        )

    def undo(
        self, launch: Launch, accepted: Accepted, delete: Callable[[str], bool]
    ) -> list[str]:
        """Delete the servers, and return those that stay. These are tagged later."""
        try:
            created = new_servers.by_answer(launch, *accepted)
        except errors.Unavailable:
            return [f'those of {accepted.first_uuid or accepted.reservation_id}']
        left = [server.uuid for server in created if not delete(server.uuid)]
        if not left:
            self.discard(launch, Recorded.IN_DATABASE)
        return left

    def finish_pending(self) -> None:
        if self._bound.database_is_down:
            return
        self._spool.drain(
            lambda document: self._store.add(Launch.from_document(document))
        )
        now = times.now()
        pending = self._store.requested_before(now - _MIN_AGE)
        self._next_try = {
            launch.request_id: self._next_try.get(launch.request_id, now)
            for launch in pending
        }
        for launch in pending:
            if self._next_try[launch.request_id] > now:
                continue
            # Ever less often, since a launch that made no server stays for long.
            self._next_try[launch.request_id] = now + (now - launch.requested_at) / 10
            # One cell that is down must not hold up the launches in the others.
            with background.log_errors(f'finishing {launch.request_id}'):
                created = new_servers.by_request(launch) or self._unscheduled(launch)
                if created:
                    self._finish_late(launch, created)
                elif launch.requested_at < now - _MAX_AGE:
                    self._store.remove(launch)

    def _has_new_defaults(self, admission: Admission) -> bool:
        """Check a launch with no tags again, since Nova may have taken a while."""
        project_id = admission.launch.project_id
        try:
            validator = self._writer.validator(admission.write_context, [project_id])
        except errors.Unavailable:
            return False
        return bool(validator.validate_new(project_id, INSTANCE.name, {}))

    def _unscheduled(self, launch: Launch) -> list[Server]:
        """A server that has tags already belongs to another launch."""
        found = new_servers.unscheduled(launch)
        tags = self._tags.tags_of(_names(launch, found))
        return [] if any(tags.values()) else found

    def _finish_late(self, launch: Launch, created: list[Server]) -> None:
        """The servers stay in any case, so they get the tags that policies allow."""
        names = _names(launch, created)

        def plan(
            validator: WriteValidator, resource_key: ResourceKey, current: Tags
        ) -> rules.Edit:
            tags = _with_name(validator, launch, names[resource_key])
            missing = {key: tags[key] for key in sorted(tags.keys() - current.keys())}
            return rules.Edit.of(
                validator.allowed_changes(resource_key, current, missing)
            )

        options = [Option.REPORT] if launch.is_unchecked else []
        write_context = WriteContext.resumed(launch.origin, launch.project_id, options)
        claim = functools.partial(self._store.claim, launch)
        with contextlib.suppress(AlreadyFinished):
            self._writer.write(write_context.for_creation(names), names, plan, [claim])
            LOG.info('Wrote the tags of the launch %s', launch.request_id)


def _names(launch: Launch, created: Iterable[Server]) -> dict[ResourceKey, str]:
    return {
        ResourceKey(launch.project_id, INSTANCE.name, server.uuid): server.display_name
        or ''
        for server in created
    }


def _with_name(validator: WriteValidator, launch: Launch, name: str) -> Tags:
    if launch.adds_name:
        with contextlib.suppress(errors.TagError):
            return validator.with_name(
                launch.project_id, INSTANCE.name, launch.tags, name
            )
    return launch.tags
