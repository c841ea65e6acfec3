"""SQL that the tag store and the lookup of servers have in common."""

from collections.abc import Collection
from typing import Any

import sqlalchemy as sa

from nova_tags.model import ids

# Ids in one statement: within SQLite's limits on parameters and expression depth.
BATCH_SIZE = 500


def starts_with_any(
    column: sa.ColumnElement[Any], stems: Collection[str]
) -> sa.ColumnElement[bool]:
    """Match a column of UUIDs against stems, in a way that can use an index."""
    uuids = [stem for stem in stems if ids.is_uuid(stem)]
    ranges = [ids.uuid_range(stem) for stem in stems if not ids.is_uuid(stem)]
    return sa.or_(
        column.in_(uuids) if uuids else sa.false(),
        *(column.between(*bounds) for bounds in ranges),
    )
