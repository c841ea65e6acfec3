"""Reads a time's periods with their tags, project by project."""

import collections
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from nova_tags.backends import server_records
from nova_tags.model import (
    ledger,
    meters,
    paging,
    request_budget,
    server_periods,
    times,
    usage,
)
from nova_tags.model.ledger import Period, Span, Time
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.usage import TaggedPeriod
from nova_tags.service.history import HistoryService
from nova_tags.service.metering import SERVERS, Metering
from nova_tags.store.history import HistoryStore
from nova_tags.store.ledger import LedgerStore
from nova_tags.store.tags import TagStore

# About how many periods are in memory at once, unless one project has more.
_PERIODS_PER_READ = 2000
_MAX_SERVERS_NAMED = 20
_CELL_IS_DOWN = 'A Nova cell is down, so servers that it has archived may be missing.'


class LedgerReader:
    def __init__(
        self,
        store: LedgerStore,
        metering: Metering,
        tags: TagStore,
        records: HistoryStore,
        history: HistoryService,
    ) -> None:
        self.store = store
        self.metering = metering
        self.tags = tags
        self.records = records
        self.history = history

    def read(self, project_id: str | None, span: Span) -> 'Reading':
        """None is every project."""
        return Reading(self, project_id, span)


class Reading:
    """The ledger, with the servers that have changed since the job last ran."""

    def __init__(
        self, reader: LedgerReader, project_id: str | None, span: Span
    ) -> None:
        self._reader = reader
        self._project_id = project_id
        self._span = span
        self._now = times.now()
        reader.history.require_kept(span.start)
        self._coverage = reader.store.coverage()
        self._misses_cell = False
        # The servers whose sizes are estimates. Complete once the projects are read.
        self.estimated: set[str] = set()

    def gaps(self, is_final: bool) -> list[str]:
        """Unless the figures are final, the time since a recent run is no gap."""
        found = {}
        for type_name in meters.type_names():
            covered = self._coverage.get(type_name, [])
            # Nova itself has the latest changes of servers.
            if self._is_recent(type_name) and (type_name == SERVERS or not is_final):
                covered = [*covered, Span(covered[-1].end, ledger.OPEN)]
            found[type_name] = ledger.gaps(covered, self._span)
        return ledger.describe_gaps(found)

    def warnings(self) -> list[str]:
        """Call this once the projects are read."""
        warnings = self.gaps(is_final=False)
        if self._misses_cell:
            warnings.append(_CELL_IS_DOWN)
        for uuid in sorted(self.estimated)[:_MAX_SERVERS_NAMED]:
            warnings.append(
                f'Server {uuid} was resized from a flavor that is deleted. Its hours '
                f'before that count at its next size.'
            )
        if (more := len(self.estimated) - _MAX_SERVERS_NAMED) > 0:
            warnings.append(f'The same holds for {more} more servers.')
        return warnings

    def by_project(
        self,
        keys: Collection[str] | None,
        restate: bool,
        only_projects: Collection[str] | None = None,
    ) -> Iterator[tuple[str, list[TaggedPeriod]]]:
        """Yield the projects in order, with these keys of the tags or with all."""
        changed = self._changed_servers()
        if self._project_id is None:
            counts = self._reader.store.counts_by_project(self._span)
        else:
            counts = {self._project_id: 0}
        for project_id, servers in changed.items():
            counts[project_id] = counts.get(project_id, 0) + len(servers)
        if only_projects is not None:
            counts = {key: counts[key] for key in counts if key in only_projects}
        for project_ids in _batches(counts):
            periods = self._recorded(project_ids)
            for project_id in project_ids:
                periods |= changed.pop(project_id, {})
            tagged = collections.defaultdict(list)
            for found in self._with_tags(periods, keys, restate):
                tagged[found.period.resource.project_id].append(found)
            self._reader.history.require_kept(self._span.start)
            yield from sorted(tagged.items())

    def _metered_until(self, type_name: str) -> Time:
        covered = self._coverage.get(type_name)
        return covered[-1].end if covered else ledger.BEGINNING

    def _is_recent(self, type_name: str) -> bool:
        age = self._now - self._metered_until(type_name)
        return age <= self._reader.metering.max_interval

    def _changed_servers(self) -> dict[str, dict[ResourceKey, list[Period]]]:
        metered_until = self._metered_until(SERVERS)
        is_covered = metered_until >= self._span.end

        def note_missing_cell() -> None:
            self._misses_cell = not is_covered

        has_ledger = SERVERS in self._coverage
        servers = server_records.read(
            self._project_id,
            changed_since=metered_until - server_periods.SETTLING_TIME
            if has_ledger
            else None,
            ended_after=None if has_ledger else self._span.start,
            required=[]
            if is_covered
            else server_records.required_cells(
                self._project_id, max(metered_until, self._span.start)
            ),
            on_missing_cell=note_missing_cell,
        )
        found: dict[str, dict[ResourceKey, list[Period]]] = {}
        updated = self._reader.metering.server_periods(servers, metered_until)
        for server, _, periods in request_budget.throttled(updated):
            of_project = found.setdefault(server.resource.project_id, {})
            of_project[server.resource] = list(ledger.clip(periods, *self._span))
        return found

    def _recorded(self, project_ids: Sequence[str]) -> dict[ResourceKey, list[Period]]:
        # While the job is not running, nothing is taken to have lasted.
        ends = {
            type_name: min(self._span.end, self._metered_until(type_name))
            for type_name in meters.type_names()
            if not self._is_recent(type_name)
        }
        if SERVERS in self._coverage:
            ends.pop(SERVERS, None)
        found: dict[ResourceKey, list[Period]] = collections.defaultdict(list)
        for period in self._reader.store.of_projects(project_ids, self._span):
            end = ends.get(period.resource.resource_type, self._span.end)
            found[period.resource] += ledger.clip([period], self._span.start, end)
        return dict(found)

    def _with_tags(
        self,
        periods: Mapping[ResourceKey, list[Period]],
        keys: Collection[str] | None,
        restate: bool,
    ) -> Iterator[TaggedPeriod]:
        used = sorted(resource for resource in periods if periods[resource])
        if not used:
            return
        # The tags first: a change that comes between the two reads is then rewound.
        if keys is None:
            for batch in paging.batches(used, paging.BATCH_SIZE):
                tags = self._reader.tags.tags_of(batch)
                yield from self._split(batch, periods, tags, keys, restate)
        else:
            tags = self._reader.tags.of_keys(used, keys) if keys else {}
            yield from self._split(used, periods, tags, keys, restate)

    def _split(
        self,
        resources: Sequence[ResourceKey],
        periods: Mapping[ResourceKey, list[Period]],
        tags: Mapping[ResourceKey, Tags],
        keys: Collection[str] | None,
        restate: bool,
    ) -> Iterator[TaggedPeriod]:
        store, start = self._reader.records, self._span.start
        project_ids = {resource.project_id for resource in resources}
        # In a quiet month, most resources need not be looked up in the history.
        changed = store.changed_resource_ids(project_ids, start, limit=len(resources))
        for batch in paging.batches(resources, paging.BATCH_SIZE):
            uuids = {resource.resource_id for resource in batch}
            if changed is not None:
                uuids &= changed
            records = store.of_resources(uuids, keys, start) if uuids else {}
            for resource in request_budget.throttled(batch):
                for period in periods[resource]:
                    if period.is_estimated:
                        self.estimated.add(resource.resource_id)
                yield from usage.split(
                    periods[resource],
                    tags.get(resource, {}),
                    records.get(resource, ()),
                    restate,
                )


def _batches(counts: Mapping[str, int]) -> Iterable[list[str]]:
    batch: list[str] = []
    size = 0
    for project_id in sorted(counts):
        batch.append(project_id)
        size += max(counts[project_id], 1)
        if size >= _PERIODS_PER_READ:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
