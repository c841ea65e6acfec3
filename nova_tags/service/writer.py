"""The one way in: every change of a tag is judged, recorded and announced here."""

import contextlib
import datetime
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from oslo_context import context as oslo_context

from nova_tags.backends import events
from nova_tags.model import errors, history, rules, times
from nova_tags.model.records import Change, Holder, Tags
from nova_tags.model.regions import RegionMark
from nova_tags.resources import types
from nova_tags.service.judge import Author, Judge
from nova_tags.store.policies import PoliciesChanged, PolicyStore
from nova_tags.store.resources import ResourceStore
from nova_tags.store.tags import BeforeCommit, TagStore

# Chooses a resource's edit from the tags that it has. It runs under the resource's
# lock, and again if the transaction has to be repeated.
Plan = Callable[[Judge, Holder, Tags], rules.Edit]

# How often a write starts again because a policy has changed under it.
_MAX_ATTEMPTS = 5


class Written(NamedTuple):
    changes: list[Change]
    changed_at: datetime.datetime


class _RollBack(Exception):
    pass


class Writer:
    def __init__(
        self,
        store: TagStore,
        resources: ResourceStore,
        policies: PolicyStore,
        publisher: events.Publisher,
    ) -> None:
        self._store = store
        self._resources = resources
        self._policies = policies
        self._publisher = publisher

    def judge(self, author: Author, project_ids: Collection[str]) -> Judge:
        return Judge(author, self._policies.read(project_ids))

    def write(
        self,
        author: Author,
        holders: Collection[Holder],
        plan: Plan,
        before_commit: Sequence[BeforeCommit] = (),
    ) -> Written:
        """Change every holder's tags, or none, by the policies in force at commit."""
        for _ in range(_MAX_ATTEMPTS):
            snapshot = self._policies.snapshot({each.project_id for each in holders})
            edit = _judged(Judge(author, snapshot.policies), plan)
            last_steps = [*before_commit, snapshot.require_current]
            with contextlib.suppress(PoliciesChanged):
                changes, changed_at = self._store.update(
                    holders, edit, author.origin, last_steps
                )
                break
        else:
            raise errors.Unavailable('A settled set of tag policies')
        real = ((types.ec2_id(c.holder), c) for c in changes if c.before != c.after)
        self._publisher.publish(author.context, real, changed_at)
        return Written(changes, changed_at)

    def preview(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> Written:
        """Return what ``write`` would do, or raise as it would."""
        edit = _judged(self.judge(author, {h.project_id for h in holders}), plan)
        changes = [
            Change(holder, tags, edit(holder, tags))
            for holder, tags in self._store.tags_of(holders).items()
        ]
        return Written(changes, times.now())

    def probe(
        self, author: Author, project_id: str, type_name: str, tags: Tags
    ) -> None:
        """Raise if the database is read-only, full or locked. Nothing is stored."""

        def roll_back(connection: object) -> None:
            raise _RollBack

        holder = Holder(project_id, type_name, str(uuid.uuid4()))
        with contextlib.suppress(_RollBack):
            self._store.update([holder], lambda *_: tags, author.origin, [roll_back])

    def holders(self, batch_size: int) -> Iterator[dict[Holder, RegionMark]]:
        """Yield, in batches, all that was ever written to and not forgotten."""
        return self._resources.batches(batch_size)

    def mark_as_own_region(self, holders: Collection[Holder]) -> None:
        self._resources.mark(holders)

    def forget(
        self, context: oslo_context.RequestContext, holders: Collection[Holder]
    ) -> None:
        """Remove the tags of what is gone, of which no policy asks anything.

        Its own service has announced that.
        """
        origin = Author(context, history.PURGE).origin
        self._store.update(holders, lambda holder, tags: {}, origin)
        self._resources.remove(holders)

    def flush(self) -> None:
        """Wait for the announcements, as a command must before it ends."""
        self._publisher.flush()


def _judged(judge: Judge, plan: Plan) -> Callable[[Holder, Tags], Tags]:
    return lambda holder, tags: judge.admit(holder, tags, plan(judge, holder, tags))
