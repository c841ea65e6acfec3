"""The one way in: every change of a tag is judged, recorded and announced here."""

from collections.abc import Callable, Collection, Iterator

from oslo_context import context as oslo_context

from nova_tags.backends import events
from nova_tags.model import history, rules
from nova_tags.model.records import Change, Holder, Tags
from nova_tags.resources import types
from nova_tags.service.judge import Author, Judge
from nova_tags.store.policies import PolicyStore
from nova_tags.store.tags import TagStore

# Chooses a resource's edit from the tags that it has. It runs under the resource's
# lock, and again if the transaction has to be repeated.
Plan = Callable[[Judge, Holder, Tags], rules.Edit]


class Writer:
    def __init__(
        self, store: TagStore, policies: PolicyStore, publisher: events.Publisher
    ) -> None:
        self._store = store
        self._policies = policies
        self._publisher = publisher

    def judge(self, author: Author, holders: Collection[Holder]) -> Judge:
        """Policies are read for each request, so a new one binds the very next."""
        return Judge(author, self._policies.read({h.project_id for h in holders}))

    def write(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> list[Change]:
        """Change every holder's tags, or none."""
        edit = self._judged(author, holders, plan)
        changes, changed_at = self._store.update(holders, edit, author.origin)
        real = ((types.ec2_id(c.holder), c) for c in changes if c.before != c.after)
        self._publisher.publish(author.context, real, changed_at)
        return changes

    def preview(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> list[Change]:
        """Return what ``write`` would do, or raise as it would."""
        edit = self._judged(author, holders, plan)
        return [
            Change(holder, tags, edit(holder, tags))
            for holder, tags in self._store.tags_of(holders).items()
        ]

    def holders(self, batch_size: int) -> Iterator[list[Holder]]:
        """Yield, in batches, all that was ever written to and not forgotten."""
        return self._store.holders(batch_size)

    def forget(
        self, context: oslo_context.RequestContext, holders: Collection[Holder]
    ) -> None:
        """Remove the tags of what is gone, of which no policy asks anything.

        Its own service has announced that.
        """
        origin = Author(context, history.PURGE).origin
        self._store.update(holders, lambda holder, tags: {}, origin)
        self._store.forget(holders)

    def flush(self) -> None:
        """Wait for the announcements, as a command must before it ends."""
        self._publisher.flush()

    def _judged(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> Callable[[Holder, Tags], Tags]:
        judge = self.judge(author, holders)
        return lambda holder, tags: judge.admit(holder, tags, plan(judge, holder, tags))
