"""Which indexes a group will use, worked out from outside it."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from heat.objects import resource as resource_objects
from oslo_utils import uuidutils


class Stored(NamedTuple):
    """What Heat remembers of a group, or of any resource, that may not exist yet."""

    nested_stack_id: str | None = None
    removed: frozenset[str] = frozenset()


def stored(context: Any, stack_id: str | None, name: str) -> Stored:
    row = uuidutils.is_uuid_like(stack_id) and (
        resource_objects.Resource.get_by_name_and_stack(context, name, stack_id)
    )
    if not row:
        return Stored()
    data = {each.key: each.value for each in row.data or []}
    removed = data.get('name_blacklist', '').split(',')
    return Stored(row.physical_resource_id, frozenset(filter(None, removed)))


def in_use(properties: Mapping[str, Any], known: Stored) -> tuple[list[str], list[str]]:
    """Return the indexes that a group's resolved properties call for, and spare ones.

    A member that is removed by its physical id gives way to one of the spares, and
    only the group itself can tell which member that is.
    """
    entries = {
        str(each)
        for policy in properties.get('removal_policies') or []
        for each in policy.get('resource_list') or []
    }
    by_id = sum(not each.isdecimal() for each in entries)
    if properties.get('removal_policies_mode') != 'update':
        entries |= known.removed
    count = int(properties.get('count', 1) or 0)
    free = (index for index in map(str, itertools.count()) if index not in entries)
    return list(itertools.islice(free, count)), list(itertools.islice(free, by_id))
