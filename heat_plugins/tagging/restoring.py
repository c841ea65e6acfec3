"""Heat drops a stack's tags as it restores a snapshot. This puts them back."""

from typing import Any

from heat.objects import snapshot as snapshot_objects
from heat.objects import stack_tag as stack_tag_objects

from heat_plugins.engine import nesting


def keep_stack_tags(subject: Any) -> None:
    """Or the restore, or the update after it, would take them off every resource."""
    root = nesting.root(subject.stack)
    if root.action != root.RESTORE or root.tags:
        return
    # Heat does not tell which is being restored. The newest is nearest to what it had.
    taken = snapshot_objects.Snapshot.get_all(subject.context, root.id)
    complete = [each for each in taken if each.data]
    newest = max(complete, key=lambda each: each.created_at, default=None)
    if tags := newest and newest.data.get('tags'):
        stack_tag_objects.StackTagList.set(subject.context, root.id, tags)
        root.tags = tags
