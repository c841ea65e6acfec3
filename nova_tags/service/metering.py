"""Keeps the ledger up to date, for the job "meter"."""

import datetime
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from nova_tags.backends import server_records
from nova_tags.model import ledger, paging, resource_types, server_periods, times
from nova_tags.model.ledger import Period, Span, Time
from nova_tags.model.server_periods import Flavors, ServerRecord
from nova_tags.providers import registry
from nova_tags.providers.caller import Caller
from nova_tags.store import schema
from nova_tags.store.ledger import LedgerStore
from nova_tags.store.regions import Region

SERVERS = resource_types.INSTANCE.name
_MAX_PROJECT_ID_LENGTH = 64

# All of a resource's periods, after its id.
_Update = tuple[str, Sequence[Period]]


class Metering:
    def __init__(
        self, store: LedgerStore, region: Region, max_interval: datetime.timedelta
    ) -> None:
        """Runs that are more than ``max_interval`` apart leave a gap."""
        self._store = store
        self._region = region
        self.max_interval = max_interval

    def record_flavors(self) -> None:
        self._region.record_cells()
        self._store.add_flavors(
            set(server_records.flavors()) - set(self._store.flavors())
        )

    def record(
        self,
        admin: Caller,
        type_name: str,
        dry_run: bool,
        before_write: Callable[[], None],
    ) -> int:
        """Record what has changed since the last run. Return for how many resources."""
        now = times.now()
        covered = self._store.coverage().get(type_name, [])
        last = covered[-1] if covered else Span(ledger.BEGINNING, ledger.BEGINNING)
        now = max(now, last.end)
        is_continuous = now - last.end <= self.max_interval
        count = 0

        def write(updates: Iterable[_Update]) -> None:
            nonlocal count
            for batch in paging.batches(updates, paging.BATCH_SIZE):
                count += len(batch)
                if not dry_run:
                    before_write()
                    self._store.replace(type_name, dict(batch))

        def cover(span: Span) -> None:
            if not dry_run:
                before_write()
                self._store.cover(type_name, span)

        if type_name != SERVERS:
            # After a gap, nobody pays for a time in which their resource was not seen.
            ended_at = now if is_continuous else last.end
            write(self._changed_resources(admin, type_name, ended_at, now))
        else:
            recorded, live = (
                self._store.open_periods(SERVERS).keys(),
                server_records.live_ids(),
            )
            seen: set[str] = set()
            since = last.end - server_periods.SETTLING_TIME if covered else None
            write(
                self._changed_servers(
                    server_records.read(changed_since=since), last.end, seen
                )
            )
            # A cell can be added with its servers, and a host's clock can be far off.
            for batch in paging.batches((live ^ recorded) - seen, paging.BATCH_SIZE):
                write(
                    self._changed_servers(
                        server_records.read(uuids=batch), last.end, seen
                    )
                )
            if purged := recorded - live - seen:
                # Their true ends are lost. The gap goes on record before they do.
                cover(Span(now, now))
                write(self._ended(SERVERS, purged, last.end))
                return count
        cover(Span(last.start if is_continuous else now, now))
        return count

    def server_periods(
        self, servers: Iterable[ServerRecord], metered_until: Time
    ) -> Iterator[tuple[ServerRecord, Sequence[Period], Sequence[Period]]]:
        """Yield each server with its periods in the ledger, and as they now are."""
        flavors = Flavors({*self._store.flavors(), *server_records.flavors()})
        is_empty = self._store.is_empty()
        for batch in paging.batches(servers, paging.BATCH_SIZE):
            uuids = [server.resource.resource_id for server in batch]
            recorded = {} if is_empty else self._store.of_resources(SERVERS, uuids)
            for server in batch:
                old = recorded.get(server.resource.resource_id, [])
                yield (
                    server,
                    old,
                    server_periods.updated(old, server, flavors, metered_until),
                )

    def _changed_servers(
        self, servers: Iterable[ServerRecord], metered_until: Time, seen: set[str]
    ) -> Iterator[_Update]:
        for server, old, new in self.server_periods(servers, metered_until):
            seen.add(server.resource.resource_id)
            if old != new:
                yield server.resource.resource_id, new

    def _changed_resources(
        self, admin: Caller, type_name: str, ended_at: Time, now: Time
    ) -> list[_Update]:
        provider = registry.BY_TYPE[type_name]
        provider.require_known_region(admin)
        known = self._store.open_periods(type_name)
        listed = {
            period.resource.resource_id: _storable(period)
            for period in provider.list_sizes(admin)
            if len(period.resource.project_id) <= _MAX_PROJECT_ID_LENGTH
        }
        # A list can miss what exists, so the service must deny each one by its id.
        unlisted = [known[uuid].resource for uuid in known.keys() - listed.keys()]
        deleted = provider.find_deleted(admin, unlisted) if unlisted else []
        changed = {
            uuid: period
            for uuid, period in listed.items()
            if uuid not in known
            or known[uuid] != period._replace(start=known[uuid].start)
        }
        return [
            *self._ended(type_name, [key.resource_id for key in deleted], ended_at),
            *self._begun(type_name, changed, now),
        ]

    def _ended(
        self, type_name: str, uuids: Iterable[str], end: Time
    ) -> Iterator[_Update]:
        for uuid, recorded in self._store.of_resources(type_name, list(uuids)).items():
            yield uuid, ledger.rewritten(recorded, [], max(end, recorded[-1].start))

    def _begun(
        self, type_name: str, changed: Mapping[str, Period], now: Time
    ) -> Iterator[_Update]:
        recorded = self._store.of_resources(type_name, changed)
        for uuid, period in changed.items():
            if uuid in recorded:
                yield uuid, ledger.rewritten(recorded[uuid], [period], now)
            else:
                yield uuid, [period]


def _storable(period: Period) -> Period:
    """Or a name that the ledger cannot hold would seem to change at every run."""
    size = period.size._replace(variant=schema.storable_name(period.size.variant))
    return period._replace(size=size, name=schema.storable_name(period.name))
