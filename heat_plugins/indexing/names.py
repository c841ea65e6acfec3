"""Which indexes a group will use, worked out from outside it."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from heat.engine.properties import Properties
from heat.engine.resources.openstack.heat.resource_group import ResourceGroup
from heat.objects import resource as resource_objects
from oslo_utils import uuidutils

from heat_plugins.engine import nesting

# In a path of resources' names: each member of a scaling group or a chain.
ANY_MEMBER = None


class Removed(NamedTuple):
    """The indexes that Heat remembers as taken out of a group."""

    surely: frozenset[str] = frozenset()
    # Out of some of the groups that share one definition.
    maybe: frozenset[str] = frozenset()


@dataclasses.dataclass(frozen=True)
class Indexes:
    count: int
    # How many more may be called for. Only the group itself can tell.
    spare: int
    skipped: frozenset[str]

    def __iter__(self) -> Iterator[str]:
        all_indexes = map(str, itertools.count())
        free = (index for index in all_indexes if index not in self.skipped)
        return itertools.islice(free, self.count + self.spare)


def removed(context: Any, stack_id: str | None, path: Sequence[str | None]) -> Removed:
    """Follow names down nested stacks to a group, which may not exist yet."""
    stack_ids, rows = [stack_id], []
    for name in path:
        rows = [
            row for parent_id in stack_ids for row in _rows(context, parent_id, name)
        ]
        stack_ids = [row.physical_resource_id for row in rows]
    found = frozenset(
        index
        for row in rows
        for data in row.data or []
        if data.key == 'name_blacklist'
        for index in filter(None, data.value.split(','))
    )
    return Removed(maybe=found) if ANY_MEMBER in path else Removed(surely=found)


def _rows(context: Any, stack_id: str | None, name: str | None) -> list[Any]:
    if not uuidutils.is_uuid_like(stack_id):
        return []
    if name is ANY_MEMBER:
        return nesting.rows(context, stack_id)
    row = resource_objects.Resource.get_by_name_and_stack(context, name, stack_id)
    return [row] if row else []


def in_use(
    properties: Mapping[str, Any], known: Removed, update_policy: Any = None
) -> Indexes:
    """Return the indexes that a group's resolved properties call for.

    A member that is removed by its physical id gives way to a spare one.
    """
    entries = frozenset(
        str(entry)
        for policy in properties.get('removal_policies') or []
        for entry in policy.get('resource_list') or []
    )
    spare = sum(not entry.isdecimal() for entry in entries)
    if properties.get('removal_policies_mode') != 'update':
        spare += len(known.maybe - entries)
        entries |= known.surely
    given_count = properties.get('count')
    count = 1 if given_count is None else max(int(given_count or 0), 0)
    policies = Properties(ResourceGroup.update_policy_schema, update_policy or {})
    rolling = policies[ResourceGroup.ROLLING_UPDATE]
    if rolling and rolling[ResourceGroup.MIN_IN_SERVICE]:
        # Keeping members in service takes up to a batch more of them, for a while.
        spare += min(rolling[ResourceGroup.MAX_BATCH_SIZE], count)
    return Indexes(count, spare, entries)
