"""The one way in: every change of a tag is judged, written and announced here."""

import dataclasses
import datetime
from collections.abc import Callable, Collection, Iterator

from oslo_context import context as oslo_context

from nova_tags.backends import events
from nova_tags.model import errors, rules
from nova_tags.model.records import Change, Holder, Tags
from nova_tags.resources import types
from nova_tags.store.tags import TagStore

# Chooses a resource's edit from the tags that it has. It runs under the resource's
# lock, and again if the transaction has to be repeated.
Plan = Callable[[Holder, Tags], rules.Edit]


@dataclasses.dataclass(frozen=True)
class Author:
    context: oslo_context.RequestContext
    may_write_reserved: bool = False

    def check(self, edit: rules.Edit) -> None:
        """Refuse an edit that this author could make to no resource."""
        if edit.reserved_keys and not self.may_write_reserved:
            raise errors.ReservedKey(edit.reserved_keys[0])


class Writer:
    def __init__(self, store: TagStore, publisher: events.Publisher) -> None:
        self._store = store
        self._publisher = publisher

    def write(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> list[Change]:
        """Change every holder's tags, or none."""
        changes, changed_at = self._commit(author, holders, plan)
        real = ((types.ec2_id(c.holder), c) for c in changes if c.before != c.after)
        self._publisher.publish(author.context, real, changed_at)
        return changes

    def preview(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> list[Change]:
        """Return what ``write`` would do, or raise as it would."""
        return [
            Change(holder, tags, admit(author, holder, tags, plan(holder, tags)))
            for holder, tags in self._store.tags_of(holders).items()
        ]

    def holders(self, batch_size: int) -> Iterator[list[Holder]]:
        """Yield, in batches, all that was ever written to and not forgotten."""
        return self._store.holders(batch_size)

    def forget(
        self, context: oslo_context.RequestContext, holders: Collection[Holder]
    ) -> None:
        """Remove every trace of what is gone. Its own service announced that."""
        self._commit(
            Author(context, may_write_reserved=True),
            holders,
            lambda _, tags: rules.Edit(remove=list(map(rules.Removal, tags))),
        )
        self._store.forget(holders)

    def flush(self) -> None:
        """Wait for the announcements, as a command must before it ends."""
        self._publisher.flush()

    def _commit(
        self, author: Author, holders: Collection[Holder], plan: Plan
    ) -> tuple[list[Change], datetime.datetime]:
        changed_at = datetime.datetime.now(datetime.UTC)

        def edited(holder: Holder, tags: Tags) -> Tags:
            nonlocal changed_at
            # Under the resources' locks, so that it puts their changes in order.
            changed_at = datetime.datetime.now(datetime.UTC)
            return admit(author, holder, tags, plan(holder, tags))

        return self._store.update(holders, edited), changed_at


def admit(author: Author, holder: Holder, tags: Tags, edit: rules.Edit) -> Tags:
    """Return a resource's tags after an edit, if every rule allows it."""
    author.check(edit)
    return edit.apply(tags, f"'{types.ec2_id(holder)}'")
