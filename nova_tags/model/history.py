"""The record of changes, and what it says of the past.

It is read backwards from the tags of today. So a tag that no record mentions, being
older than the history or than its retention, has simply been held all along.
"""

import datetime
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nova_tags.model.records import Change, Names, ResourceKey, Tags

NATIVE, CINDER = 'native', 'cinder'
ADOPT, IMPORT, INHERIT, PURGE = 'adopt', 'import', 'inherit', 'purge'
EXPIRE, SCHEDULE = 'expire', 'schedule'
AWS_APIS = ('ec2', 'resourcegroupstaggingapi')


class Origin(NamedTuple):
    """Who made a change, through what, and in which request."""

    user_id: str | None = None
    service_user_id: str | None = None
    via: str | None = None
    request_id: str | None = None
    global_request_id: str | None = None
    # Records from before names were kept have neither of these.
    user_name: str | None = None
    # The request created the resource, which thus never was without these tags.
    is_creation: bool | None = None

    @property
    def request_ids(self) -> set[str]:
        return set(filter(None, [self.request_id, self.global_request_id]))


class Record(NamedTuple):
    """One change of one tag. None is no tag."""

    # Orders the records, also where the workers' clocks disagree.
    number: int
    changed_at: datetime.datetime
    resource_key: ResourceKey
    key: str
    before: str | None
    after: str | None
    origin: Origin
    # The resource's, at the time.
    name: str | None = None


def differences(
    before: Mapping[str, str], after: Mapping[str, str]
) -> list[tuple[str, str | None, str | None]]:
    keys = sorted({key for key, _ in before.items() ^ after.items()})
    return [(key, before.get(key), after.get(key)) for key in keys]


def records_of(
    changes: Iterable[Change],
    changed_at: datetime.datetime,
    origin: Origin,
    names: Names,
) -> list[Record]:
    """Return a write's records, without the numbers that the database gives them."""
    return [
        Record(0, changed_at, resource, key, old, new, origin, names.get(resource))
        for resource, before, after in changes
        for key, old, new in differences(before, after)
    ]


def rewind(tags: Mapping[str, str], later: Iterable[Record]) -> Tags:
    """Return a resource's tags as they were before these records."""
    earlier: dict[str, str | None] = dict(tags)
    earlier.update(
        (record.key, record.before) for record in sorted(later, reverse=True)
    )
    return {key: value for key, value in earlier.items() if value is not None}


class Reversal(NamedTuple):
    """What takes one tag back to before a request."""

    restore: str | None
    # The value that the request left.
    expect: str | None
    # Someone else changed the tag between two of the request's own changes.
    is_interrupted: bool = False


def reversals(records: Iterable[Record]) -> dict[ResourceKey, dict[str, Reversal]]:
    found: dict[ResourceKey, dict[str, Reversal]] = {}
    for record in sorted(records):
        keys = found.setdefault(record.resource_key, {})
        so_far = keys.get(record.key, Reversal(record.before, record.before))
        is_interrupted = so_far.is_interrupted or so_far.expect != record.before
        keys[record.key] = Reversal(so_far.restore, record.after, is_interrupted)
    return found
