"""Finds the servers that one request has made. Nova's answer names one at most."""

import datetime
import json
import re

import sqlalchemy as sa
import tenacity

from nova_tags.backends import nova, servers
from nova_tags.model import errors, times
from nova_tags.model.launches import Launch
from nova_tags.model.servers import Server

_MAPPING = nova.instance_mappings.c
# A database may round a time to the second.
_ROUNDING = datetime.timedelta(seconds=1)
_LONGEST_REQUEST = datetime.timedelta(hours=1)
_TIME_TO_CREATE = datetime.timedelta(minutes=1)


class _Incomplete(errors.Unavailable):
    pass


@tenacity.retry(
    # A database that is replicated may not show them all yet.
    retry=tenacity.retry_if_exception_type(_Incomplete),
    wait=tenacity.wait_exponential(multiplier=0.05),
    stop=tenacity.stop_after_attempt(6),
    reraise=True,
)
def by_answer(
    launch: Launch,
    first_uuid: str | None,
    reservation_id: str | None,
    count: int | None,
) -> list[Server]:
    """Return every server of a launch. ``count`` is their number, if it is known."""
    if first_uuid and count == 1:
        found = servers.load(launch.project_id, [first_uuid], include_deleted=True)
    else:
        found = _of_reservation(launch, first_uuid, reservation_id)
    if not found or len(found) < (count or _count_in_batch_of(found[0].uuid)):
        raise _Incomplete("Nova's list of the new servers")
    return found


def by_request(launch: Launch) -> list[Server]:
    """Return nothing until Nova has scheduled a server, and so logged the request."""
    cells = {cell for _, cell in _mappings(launch) if cell is not None}
    action = nova.instance_actions.c
    query = sa.select(action.instance_uuid).where(
        action.request_id == launch.request_id, action.action == 'create'
    )
    rows = nova.query_cells(dict.fromkeys(cells, query.limit(1)))
    found = _of_reservation(launch, rows[0].instance_uuid, None) if rows else []
    return _if_whole(launch, found)


def unscheduled(launch: Launch) -> list[Server]:
    """Return servers that Nova has not scheduled, if only they can be a launch's.

    Nothing links such a server to its request, and it stays so if the worker died
    before it told the conductor. So it goes by its user, its name and its time.
    """
    cells = dict(_mappings(launch, _TIME_TO_CREATE))
    name = re.compile(re.escape(launch.server_name) + r'(-\d+)?')
    alike = [
        server
        for server in servers.load_many(launch.project_id, cells)
        if server.user_id == launch.origin.user_id
        and name.fullmatch(server.display_name or '')
    ]
    is_one_request = len({server.reservation_id for server in alike}) == 1
    is_scheduled = any(cells[server.uuid] is not None for server in alike)
    if is_scheduled or not is_one_request:
        return []
    return _if_whole(launch, alike)


def _if_whole(launch: Launch, found: list[Server]) -> list[Server]:
    """The rest of a batch may be on its way, unless the request is long over."""
    is_over = launch.requested_at + _TIME_TO_CREATE < times.now()
    if found and not is_over and len(found) < _count_in_batch_of(found[0].uuid):
        return []
    return found


def _of_reservation(
    launch: Launch, first_uuid: str | None, reservation_id: str | None
) -> list[Server]:
    uuids = [uuid for uuid, _ in _mappings(launch)]
    recent = list(servers.load_many(launch.project_id, uuids, include_deleted=True))
    wanted = {server.reservation_id for server in recent if server.uuid == first_uuid}
    return [
        server
        for server in recent
        if server.reservation_id in {reservation_id, *wanted}
    ]


def _mappings(
    launch: Launch, within: datetime.timedelta = _LONGEST_REQUEST
) -> nova.Rows:
    start = launch.requested_at.replace(tzinfo=None)
    return nova.query_api_database(
        sa.select(_MAPPING.instance_uuid, _MAPPING.cell_id)
        .where(_MAPPING.project_id == launch.project_id)
        .where(_MAPPING.created_at.between(start - _ROUNDING, start + within))
    )


def _count_in_batch_of(uuid: str) -> int:
    """Quota decides how many servers Nova makes between min_count and max_count."""
    spec = nova.request_specs.c
    rows = nova.query_api_database(
        sa.select(spec.spec).where(spec.instance_uuid == uuid)
    )
    return json.loads(rows[0].spec)['nova_object.data']['num_instances'] if rows else 1
