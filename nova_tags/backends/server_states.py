"""What guards, expiry and schedules need to know of servers, and what they do."""

import datetime
from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from nova_tags.backends import cells, nova, services
from nova_tags.backends.remote import Remote
from nova_tags.model import paging, resource_types, states
from nova_tags.model.lifecycle import PowerAction, ServerState
from nova_tags.model.records import ResourceKey

_SERVER = nova.instances.c
_MAPPING = nova.instance_mappings.c
_LIVE = sa.select(
    *(_SERVER.project_id, _SERVER.uuid, _SERVER.display_name, _SERVER.user_id),
    *(_SERVER.created_at, _SERVER.vm_state, _SERVER.task_state, _SERVER.power_state),
    _SERVER.locked,
).where(
    _SERVER.deleted + 0 == 0,
    _SERVER.vm_state.not_in(['soft-delete', 'deleted']),
    cells.IS_SHOWN,
)
_DEVICE = nova.block_device_mapping.c
_VOLUMES = (
    sa.select(
        _SERVER.uuid.label('instance_uuid'),
        *(_DEVICE.volume_id, _DEVICE.boot_index, _DEVICE.delete_on_termination),
    )
    .outerjoin(
        nova.block_device_mapping,
        sa.and_(_DEVICE.instance_uuid == _SERVER.uuid, _DEVICE.deleted + 0 == 0),
    )
    .where(_SERVER.deleted + 0 == 0)
)
_POWER_ACTIONS = (*states.START_ACTIONS, *states.STOP_ACTIONS, *states.RESTART_ACTIONS)


def live(project_id: str | None) -> list[ServerState]:
    """Return a project's servers, or for None all. Their cells must answer."""
    if project_id is None:
        query = _LIVE.where(_SERVER.deleted == 0)
        rows = nova.query_cells(dict.fromkeys(nova.cell_ids(), query))
    else:
        rows = cells.of_project(project_id).query(
            _LIVE.where(_SERVER.project_id == project_id)
        )
    return list(map(_state, rows))


def one(uuid: str) -> ServerState | None:
    rows = _in_cells_of([uuid], _LIVE.where(_SERVER.uuid == uuid))
    return _state(rows[0]) if rows else None


def owner(uuid: str) -> str | None:
    """Return the project of a server that Nova knows, even a soft-deleted one."""
    rows = nova.query_api_database(
        sa.select(_MAPPING.project_id).where(_MAPPING.instance_uuid == uuid)
    )
    return rows[0].project_id if rows else None


def volumes(uuids: Collection[str]) -> list[Any]:
    """Return the rows of the servers' block devices that are Cinder's volumes."""
    rows: list[Any] = []
    for batch in paging.batches(uuids, paging.BATCH_SIZE):
        query = _VOLUMES.where(_SERVER.uuid.in_(batch))
        rows += cells.try_only_cell(batch, query.where(cells.IS_SHOWN)) or _in_cells_of(
            batch, query
        )
    return [row for row in rows if row.volume_id]


def last_power_action(uuid: str) -> PowerAction:
    action = nova.instance_actions.c
    query = (
        sa.select(action.request_id, action.user_id)
        .where(action.instance_uuid == uuid, action.action.in_(_POWER_ACTIONS))
        .order_by(action.id.desc())
        .limit(1)
    )
    rows = _in_cells_of([uuid], query)
    return PowerAction(*rows[0]) if rows else PowerAction()


def act(remote: Remote, uuid: str, action: str) -> None:
    remote.require_known_region(services.NOVA)
    remote.change(services.NOVA, 'POST', f'/servers/{uuid}/action', {action: None})


def delete(remote: Remote, uuid: str) -> None:
    remote.require_known_region(services.NOVA)
    remote.change(services.NOVA, 'DELETE', f'/servers/{uuid}')


def _in_cells_of(uuids: Collection[str], query: sa.Executable) -> nova.Rows:
    mappings = sa.select(_MAPPING.cell_id).distinct()
    mappings = mappings.where(
        _MAPPING.instance_uuid.in_(uuids), _MAPPING.cell_id.is_not(None)
    )
    return nova.query_cells(
        {cell: query for (cell,) in nova.query_api_database(mappings)}
    )


def _state(row: Any) -> ServerState:
    project_id, uuid, name, user_id, created_at, *state, is_locked = row
    resource = ResourceKey(project_id, resource_types.INSTANCE.name, uuid)
    vm_state, task_state, power_state = state
    created_at = created_at.replace(tzinfo=datetime.UTC)
    return ServerState(
        resource,
        name,
        user_id,
        created_at,
        vm_state,
        task_state,
        power_state,
        bool(is_locked),
    )
