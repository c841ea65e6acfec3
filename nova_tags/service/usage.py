"""What each meter has measured, for each value of a key."""

import collections
import datetime
from typing import NamedTuple

from nova_tags.model import (
    errors,
    meters,
    nova_rules,
    patterns,
    request_budget,
    rules,
    times,
    usage,
)
from nova_tags.model.records import ResourceKey
from nova_tags.providers import registry
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.history import HistoryService
from nova_tags.store.history import HistoryStore, Query
from nova_tags.store.tags import TagStore


class Report(NamedTuple):
    start: datetime.datetime
    end: datetime.datetime
    # By project and value. None is the untagged rest.
    totals: dict[tuple[str, str | None], usage.Totals]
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
    ) -> Report:
        self._access.require_read(caller)
        is_wide = caller.scope.is_all_projects
        rule = nova_rules.LIST_USAGE if is_wide else nova_rules.SHOW_USAGE
        self._access.require(caller, rule)
        rules.check_key(key)
        start, end = _period(start, end)

        type_names = sorted(
            {meter.resource_type.name for meter in meters.METERS.values()}
        )
        keys = patterns.AnyOf([patterns.escape(key)])
        # The tags first: a change that comes between the two reads is then rewound.
        tags = self._tags.with_keys(caller.scope.project_id, type_names, [key])
        changes = collections.defaultdict(list)
        query = Query(caller.scope.project_id, type_names, keys=keys, since=start)
        for record in sorted(self._records.search(query)):
            changes[record.resource_key].append(record)
        self._history.require_kept(start)

        report = Report(start, end, collections.defaultdict(usage.Totals), [])
        for name in type_names:
            lifetimes, warnings = registry.BY_TYPE[name].lifetimes(caller, start, end)
            report.warnings.extend(warnings)
            for lifetime in request_budget.throttled(lifetimes):
                resource = ResourceKey(lifetime.project_id, name, lifetime.uuid)
                value_now = tags.get(resource, {}).get(key)
                records = changes.get(resource, [])
                for value, duration, size in usage.split_lifetime(
                    lifetime, value_now, records, start, end, restate
                ):
                    report.totals[lifetime.project_id, value].add(name, duration, size)
        return report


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
