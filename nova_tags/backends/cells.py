"""Which of Nova's cells a question about a project's servers depends on."""

import datetime
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa

from nova_tags.backends import nova

_MAPPING = nova.instance_mappings.c
# Set as a delete is asked for. It stays if that fails, so only the cell knows more.
IS_QUEUED = sa.func.coalesce(_MAPPING.queued_for_delete, sa.false(), type_=sa.Boolean)
# Not the second copy that a server has while it moves between cells.
IS_SHOWN = sa.not_(
    sa.func.coalesce(nova.instances.c.hidden, sa.false(), type_=sa.Boolean)
)


class ProjectCells(NamedTuple):
    ids: list[int]
    # These hold only servers that were asked to be deleted. Like Nova's own list, we
    # take such servers for gone while their cell is down.
    optional: list[int]

    def query(self, statement: sa.Executable) -> nova.Rows:
        return nova.query_cells(dict.fromkeys(self.ids, statement), self.optional)


def of_project(
    project_id: str, deleted_since: datetime.datetime | None = None
) -> ProjectCells:
    """With ``deleted_since``, a server that was deleted after then counts as live."""
    is_live = sa.not_(IS_QUEUED)
    if deleted_since:
        is_live = sa.or_(is_live, _MAPPING.updated_at >= deleted_since)
    rows = nova.query_api_database(
        sa.select(_MAPPING.cell_id, sa.func.max(sa.case((is_live, 1), else_=0)))
        .where(_MAPPING.project_id == project_id, _MAPPING.cell_id.is_not(None))
        .group_by(_MAPPING.cell_id)
    )
    return ProjectCells(
        ids=[cell for cell, _ in rows],
        optional=[cell for cell, has_live_server in rows if not has_live_server],
    )


def try_only_cell(uuids: Collection[str], query: sa.Executable) -> nova.Rows | None:
    """Spare the lookup of servers' cells in a cloud that has only one.

    Each row starts with a server's UUID. Return None unless every server has a row.
    """
    cell = nova.only_cell_id()
    rows = (
        [] if cell is None else nova.query_optional_cells({cell: query}).get(cell, [])
    )
    return rows if {uuid for uuid, *_ in rows} == set(uuids) else None
