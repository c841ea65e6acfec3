"""Works out a server's periods from what Nova's database still says of it."""

import datetime
import itertools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from nova_tags.model import ledger
from nova_tags.model.ledger import Period, Time
from nova_tags.model.meters import Size
from nova_tags.model.records import ResourceKey

# Whether the server is stopped once such an event has succeeded.
STOPPED_AFTER = {
    'compute_stop_instance': True,
    'compute_shelve_instance': True,
    'compute_shelve_offload_instance': True,
    'compute_soft_delete_instance': True,
    'compute_start_instance': False,
    'compute_reboot_instance': False,
    'compute_rescue_instance': False,
    'compute_restore_instance': False,
    'compute_unshelve_instance': False,
}
RESIZE_EVENTS = (
    'compute_finish_resize',
    'compute_finish_snapshot_based_resize_at_dest',
)
# The other states say nothing of the power.
_STOPPED_IN_STATE = {
    'active': False,
    'stopped': True,
    'shelved': True,
    'shelved_offloaded': True,
    'soft-delete': True,
}
# How long Nova may still add to its record of a moment, and hosts' clocks may differ.
SETTLING_TIME = datetime.timedelta(hours=1)
# Nova cuts a server's time to the second, so it can seem older than its own flavor.
_NOVA_PRECISION = datetime.timedelta(seconds=1)


class Flavor(NamedTuple):
    # Its row's number, which is all that a migration names. A database can reuse it.
    row_id: int
    created_at: Time
    size: Size


class Resize(NamedTuple):
    started_at: Time
    updated_at: Time
    status: str
    old_flavor_id: int
    new_flavor_id: int


class Event(NamedTuple):
    finished_at: Time
    name: str


class ServerRecord(NamedTuple):
    resource: ResourceKey
    name: str | None
    created_at: Time
    launched_at: Time
    updated_at: Time
    ended_at: Time
    vm_state: str
    flavor_id: int
    size: Size
    resizes: Collection[Resize] = ()
    # Those that have succeeded.
    events: Collection[Event] = ()


class Flavors:
    """Every flavor that is known, deleted ones too."""

    def __init__(self, flavors: Iterable[Flavor]) -> None:
        self._by_id: dict[int, list[Flavor]] = {}
        for flavor in sorted(flavors, key=lambda flavor: flavor.created_at):
            self._by_id.setdefault(flavor.row_id, []).append(flavor)

    def size(self, row_id: int, chosen_at: Time) -> Size | None:
        known = self._by_id.get(row_id, [])
        latest = chosen_at + _NOVA_PRECISION
        existing = [flavor for flavor in known if flavor.created_at <= latest]
        return (existing or known)[-1].size if known else None


def updated(
    recorded: Sequence[Period], server: ServerRecord, flavors: Flavors, metered: Time
) -> list[Period]:
    """Add what is new since the ledger was ``metered``. Its earlier past stays."""
    if not recorded:
        return periods(server, flavors)
    # Nova may since have purged some of the rows of a server that has ended.
    if recorded[-1].end != ledger.OPEN:
        return list(recorded)
    since = metered - SETTLING_TIME
    # A resize counts from its start, however long it then takes.
    starts = [
        resize.started_at for resize in server.resizes if resize.updated_at >= since
    ]
    since = min(since, server.ended_at, *starts)
    return ledger.rewritten(recorded, periods(server, flavors), since)


def periods(server: ServerRecord, flavors: Flavors) -> list[Period]:
    start, end = server.launched_at, server.ended_at
    is_stopped = _STOPPED_IN_STATE.get(server.vm_state)
    if start < end and not (server.resizes or server.events or is_stopped):
        # Most servers are never resized or stopped.
        return [Period(server.resource, start, end, server.size, server.name)]
    return _periods_between_changes(server, flavors)


def _periods_between_changes(server: ServerRecord, flavors: Flavors) -> list[Period]:
    sizes, powers = _sizes(server, flavors), _powers(server)
    changes = {at for at, _, _ in sizes} | {at for at, _ in powers}
    inside = (at for at in changes if server.launched_at < at < server.ended_at)
    moments = [server.launched_at, *sorted(inside), server.ended_at]
    found = []
    # Both lists start before the launch, and are walked once.
    size_index = power_index = 0
    for start, end in itertools.pairwise(moments):
        while size_index + 1 < len(sizes) and sizes[size_index + 1][0] <= start:
            size_index += 1
        while power_index + 1 < len(powers) and powers[power_index + 1][0] <= start:
            power_index += 1
        _, size, is_estimated = sizes[size_index]
        _, is_stopped = powers[power_index]
        if start < end:
            size = size._replace(is_stopped=is_stopped)
            found.append(
                Period(server.resource, start, end, size, server.name, is_estimated)
            )
    return ledger.joined(found)


def _sizes(server: ServerRecord, flavors: Flavors) -> list[tuple[Time, Size, bool]]:
    """Return when each size began, and whether it is only an estimate."""
    sizes, later = [], server.size
    for since, flavor_id in _flavor_ids(server):
        is_current = flavor_id == server.flavor_id
        size = server.size if is_current else flavors.size(flavor_id, since)
        later = size or later
        sizes.append((since, later, size is None))
    return sizes[::-1]


def _flavor_ids(server: ServerRecord) -> list[tuple[Time, int]]:
    """Return when each flavor was taken, the latest first.

    A resize's status does not tell whether the server kept the new flavor: one that
    fails as it is confirmed is "error" too. The flavor that came next does.
    """
    taken, flavor_id = [], server.flavor_id
    for resize in sorted(server.resizes, reverse=True):
        if flavor_id == resize.new_flavor_id:
            taken.append((resize.started_at, flavor_id))
            flavor_id = resize.old_flavor_id
        elif _was_taken_back(resize, server.events):
            taken.append((resize.updated_at, flavor_id))
            taken.append((resize.started_at, resize.new_flavor_id))
    return [*taken, (server.created_at, flavor_id)]


def _was_taken_back(resize: Resize, events: Iterable[Event]) -> bool:
    return resize.status == 'reverted' or any(
        event.name in RESIZE_EVENTS
        and resize.started_at <= event.finished_at <= resize.updated_at
        for event in events
    )


def _powers(server: ServerRecord) -> list[tuple[Time, bool]]:
    powers = [(ledger.BEGINNING, False)]
    for event in sorted(server.events, key=lambda event: event.finished_at):
        if event.name in STOPPED_AFTER:
            powers.append((event.finished_at, STOPPED_AFTER[event.name]))
    # An admin can reset the state, which leaves no event.
    last_change, was_stopped = powers[-1]
    if _STOPPED_IN_STATE.get(server.vm_state, was_stopped) != was_stopped:
        powers.append((max(server.updated_at, last_change), not was_stopped))
    return powers
