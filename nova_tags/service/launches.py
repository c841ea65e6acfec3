"""Writes the tags of new servers, even if the worker that admitted them is killed.

A launch is recorded before Nova acts. The transaction that writes its tags removes the
record, and every worker finishes the launches whose records were left behind.
"""

import collections
import contextlib
import datetime
import functools
from collections.abc import Callable, Iterable

from oslo_context import context as oslo_context
from oslo_log import log

from nova_tags.backends import launched, servers
from nova_tags.model import errors, rules, times
from nova_tags.model.launches import Launch
from nova_tags.model.records import Holder, Tags
from nova_tags.model.rules import Option
from nova_tags.resources.servers import INSTANCE
from nova_tags.service import background
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.service.judge import Author, Judge
from nova_tags.service.launch_admission import Admission
from nova_tags.service.writer import Writer
from nova_tags.store.launches import AlreadyFinished, LaunchStore
from nova_tags.store.tags import TagStore

LOG = log.getLogger(__name__)

# Seconds between two searches for launches that were left behind.
_INTERVAL = 5
# A younger launch is left to its own request.
_MIN_AGE = datetime.timedelta(seconds=5)
# A launch that has no server after this long never had one.
_MAX_AGE = datetime.timedelta(days=1)
_MAX_POSTPONED = 10_000


class Launches:
    def __init__(
        self, store: LaunchStore, tags: TagStore, writer: Writer, bound: BoundProjects
    ) -> None:
        self._store = store
        self._tags = tags
        self._writer = writer
        self._bound = bound
        # Those that could not be recorded, which only this process knows of.
        self._postponed: collections.deque[Launch] = collections.deque(
            maxlen=_MAX_POSTPONED
        )
        # By request id.
        self._next_try: dict[str, datetime.datetime] = {}
        self.task = background.PeriodicTask('launches', _INTERVAL, self.finish_pending)

    def record(self, admission: Admission) -> bool:
        """Return whether a record was made. Raise if needed tags cannot be written."""
        launch = admission.launch
        if admission.database_is_down or not launch.has_tags:
            return False
        try:
            if admission.needs_tags:
                self._writer.probe(
                    admission.author, launch.project_id, INSTANCE.name, launch.tags
                )
            self._store.add(launch)
        except errors.Unavailable:
            if admission.needs_tags:
                raise
            return False
        return True

    def postpone(self, launch: Launch) -> None:
        """Keep a launch that has no record until the database takes one."""
        self._postponed.append(launch)

    def discard(self, launch: Launch) -> None:
        """Remove the record of a launch that left no server."""
        # A record with no server does no harm, and is removed in time.
        with contextlib.suppress(errors.Unavailable):
            self._store.remove(launch)

    def finish(
        self, admission: Admission, find_servers: Callable[[], list[servers.Server]]
    ) -> None:
        """Write the tags, or raise if a policy that has come since refuses them."""
        launch, author = admission.launch, admission.author
        if not (launch.has_tags or self._has_new_defaults(admission)):
            return
        names = _names(launch, find_servers())

        def plan(judge: Judge, holder: Holder, current: Tags) -> rules.Edit:
            tags = _with_name(judge, launch, names[holder])
            return rules.Edit(judge.admit_new(launch.project_id, INSTANCE.name, tags))

        remove_record = functools.partial(self._store.remove_in, launch)
        self._writer.write(author, names, plan, [remove_record])

    def finish_pending(self) -> None:
        if self._bound.database_is_down:
            return
        while self._postponed:
            self._store.add(self._postponed[0])
            self._postponed.popleft()
        now = times.now()
        pending = self._store.requested_before(now - _MIN_AGE)
        self._next_try = {
            each.request_id: self._next_try.get(each.request_id, now)
            for each in pending
        }
        for launch in pending:
            if self._next_try[launch.request_id] > now:
                continue
            # Ever less often, since a launch that made no server stays for long.
            self._next_try[launch.request_id] = now + (now - launch.requested_at) / 10
            # One cell that is down must not hold up the launches in the others.
            with background.log_errors(f'finishing {launch.request_id}'):
                if created := launched.by_request(launch) or self._unscheduled(launch):
                    self._finish_late(launch, created)
                elif launch.requested_at < now - _MAX_AGE:
                    self._store.remove(launch)

    def _has_new_defaults(self, admission: Admission) -> bool:
        """Check a launch with no tags again, since Nova may have taken a while."""
        project_id = admission.launch.project_id
        try:
            judge = self._writer.judge(admission.author, [project_id])
        except errors.Unavailable:
            return False
        return bool(judge.admit_new(project_id, INSTANCE.name, {}))

    def _unscheduled(self, launch: Launch) -> list[servers.Server]:
        """A server that has tags already belongs to another launch."""
        found = launched.unscheduled(launch)
        held = self._tags.tags_of(_names(launch, found))
        return [] if any(held.values()) else found

    def _finish_late(self, launch: Launch, created: list[servers.Server]) -> None:
        """The servers stay in any case, so they get the tags that policies allow."""
        names = _names(launch, created)

        def plan(judge: Judge, holder: Holder, current: Tags) -> rules.Edit:
            tags = _with_name(judge, launch, names[holder])
            return rules.Edit(_addable(judge, holder, current, tags))

        claim = functools.partial(self._store.claim, launch)
        with contextlib.suppress(AlreadyFinished):
            self._writer.write(_author(launch), names, plan, [claim])
            LOG.info('Wrote the tags of the launch %s', launch.request_id)


def _names(launch: Launch, created: Iterable[servers.Server]) -> dict[Holder, str]:
    return {
        Holder(launch.project_id, INSTANCE.name, each.uuid): each.display_name or ''
        for each in created
    }


def _with_name(judge: Judge, launch: Launch, name: str) -> Tags:
    if launch.adds_name:
        with contextlib.suppress(errors.TagError):
            return judge.with_name(launch.project_id, INSTANCE.name, launch.tags, name)
    return launch.tags


def _addable(judge: Judge, holder: Holder, current: Tags, wanted: Tags) -> Tags:
    """Leave out what someone has set since, and what a limit or a policy refuses."""
    added: Tags = {}
    for key in sorted(wanted.keys() - current.keys()):
        try:
            judge.admit(holder, current | added, rules.Edit({key: wanted[key]}))
            added[key] = wanted[key]
        except errors.TagError as error:
            LOG.warning('A new server lacks one of its tags: %s', error)
    return added


def _author(launch: Launch) -> Author:
    """The request was authorised when it was admitted."""
    origin = launch.origin
    context = oslo_context.RequestContext(
        user_id=origin.user_id,
        project_id=launch.project_id,
        service_user_id=origin.service_user_id,
        request_id=origin.request_id,
        global_request_id=origin.global_request_id,
        overwrite=False,
    )
    options = [Option.REPORT] if launch.is_unchecked else []
    return Author(context, origin.via or '', options, may_write_reserved=lambda: True)
