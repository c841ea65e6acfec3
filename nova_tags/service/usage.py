"""Servers' hours for each value of a key."""

import collections
import datetime
from typing import NamedTuple

from nova_tags.backends import census, nova
from nova_tags.model import (
    errors,
    filters,
    history,
    patterns,
    rules,
    times,
    usage,
    work,
)
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE
from nova_tags.service.access import Access
from nova_tags.service.history import HistoryService
from nova_tags.store.history import HistoryStore, Query
from nova_tags.store.tags import TagStore

_BATCH_SIZE = 10_000


class Report(NamedTuple):
    start: datetime.datetime
    end: datetime.datetime
    # By project and value. None is the untagged rest.
    hours: dict[tuple[str, str | None], usage.Hours]
    warnings: list[str]


class UsageService:
    def __init__(
        self,
        access: Access,
        tags: TagStore,
        records: HistoryStore,
        history: HistoryService,
    ) -> None:
        self._access = access
        self._tags = tags
        self._records = records
        self._history = history

    def report(
        self,
        caller: Caller,
        key: str,
        start: datetime.datetime | None,
        end: datetime.datetime | None,
        restate: bool,
        all_projects: bool,
    ) -> Report:
        project_id = self._access.scope(caller, all_projects)
        nova.require(
            caller.context, nova.LIST_USAGE if all_projects else nova.SHOW_USAGE
        )
        rules.check_key(key)
        start, end = _period(start, end)

        keys = patterns.AnyOf([patterns.escape(key)])
        condition = filters.TagCondition(keys)
        # The tags first: a change that comes between the two reads is then rewound.
        values = {
            (tag.project_id, tag.resource_id): tag.value
            for batch in self._tags.scan(
                project_id, [INSTANCE.name], None, [condition], None, _BATCH_SIZE
            )
            for tag in batch
        }
        records: dict[tuple[str, str], list[history.Record]] = {}
        query = Query(project_id, [INSTANCE.name], keys=keys, since=start)
        for each in sorted(self._records.search(query)):
            server = each.holder.project_id, each.holder.resource_id
            records.setdefault(server, []).append(each)
        self._history.require_kept(start)

        hours: dict[tuple[str, str | None], usage.Hours]
        hours = collections.defaultdict(usage.Hours)
        lives, unsure = census.lives(project_id, start, end)
        for life in work.paced(lives):
            server = life.project_id, life.uuid
            for value, duration, size in usage.shares(
                life, values.get(server), records.get(server, ()), start, end, restate
            ):
                hours[life.project_id, value].add(duration, size)
        warnings = [
            f'Server {uuid} was resized from a flavor that is deleted. Its hours '
            f'before that count at its next size.'
            for uuid in unsure
        ]
        return Report(start, end, hours, warnings)


def _period(
    start: datetime.datetime | None, end: datetime.datetime | None
) -> tuple[datetime.datetime, datetime.datetime]:
    now = times.now()
    start = start or now.replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    if end and end <= start:
        raise errors.InvalidInput(
            f'The end, {times.text(end)}, is not after the start, {times.text(start)}'
        )
    return start, max(start, min(end or now, now))
