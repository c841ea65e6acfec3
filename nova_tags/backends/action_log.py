"""A server's last start and last stop, as SQL on Nova's action log."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from nova_tags.backends import nova
from nova_tags.model import states

_STOPS = (*states.STOP_ACTIONS, *states.REBUILD_ACTIONS)
_POWER_CHANGES = (*states.START_ACTIONS, *states.STOP_ACTIONS, *states.RESTART_ACTIONS)

last_start = nova.instance_actions.alias('last_start')
last_stop = nova.instance_actions.alias('last_stop')


def join_to_instances(query: sa.Select[Any]) -> sa.Select[Any]:
    """Add ``last_start`` and ``last_stop`` to a query on Nova's instances."""
    start, stop = nova.instance_actions.alias(), nova.instance_actions.alias()
    is_start = sa.or_(
        start.c.action.in_(states.START_ACTIONS),
        sa.and_(
            start.c.action.in_(states.RESTART_ACTIONS),
            _power_change_before(start).in_(states.STOP_ACTIONS),
        ),
    )
    uuid = nova.instances.c.uuid
    start_id = _latest(start, start.c.id, uuid, [is_start]).correlate(nova.instances)
    stop_id = _latest(stop, stop.c.id, uuid, [stop.c.action.in_(_STOPS)]).correlate(
        nova.instances
    )
    query = query.outerjoin(last_start, last_start.c.id == start_id.scalar_subquery())
    return query.outerjoin(last_stop, last_stop.c.id == stop_id.scalar_subquery())


def _power_change_before(later: sa.FromClause) -> sa.ScalarSelect[Any]:
    earlier = nova.instance_actions.alias()
    conditions = [earlier.c.id < later.c.id, earlier.c.action.in_(_POWER_CHANGES)]
    query = _latest(earlier, earlier.c.action, later.c.instance_uuid, conditions)
    return query.correlate(later).scalar_subquery()


def _latest(
    actions: sa.FromClause,
    column: sa.ColumnElement[Any],
    uuid: sa.ColumnElement[str],
    conditions: Collection[sa.ColumnElement[bool]],
) -> sa.Select[Any]:
    """Only an action that has failed has a message."""
    return (
        sa.select(column)
        .where(
            actions.c.instance_uuid == uuid, actions.c.message.is_(None), *conditions
        )
        .order_by(actions.c.id.desc())
        .limit(1)
    )
