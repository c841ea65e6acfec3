"""Reads all of a resource's tags as one text.

A driver takes several times longer over a row or a column than the database does.
"""

import sqlalchemy as sa
from oslo_log import log

from nova_tags.model import errors
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.store import database, schema

LOG = log.getLogger(__name__)

_TAG = schema.tags.c
RESOURCE_KEY = [_TAG[name] for name in ResourceKey._fields]
# Follows each text. The rules let no tag hold it.
_END = '\x1f'


def _ended(*columns: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    first, *others = columns
    return first + _END + _ended(*others) if others else first + _END


_PAIRS = sa.func.aggregate_strings(_ended(_TAG.tag_key, _TAG.tag_value), '')
QUERY = sa.select(_ended(*RESOURCE_KEY) + _PAIRS, sa.func.count()).group_by(
    *RESOURCE_KEY
)

# One row for each tag, which spares the database the grouping.
SINGLE_TAGS = sa.select(_ended(*RESOURCE_KEY, _TAG.tag_key, _TAG.tag_value))


def unpack_single(text: str) -> tuple[ResourceKey, str, str]:
    """Take a row of ``SINGLE_TAGS``. Return the resource, the key and the value."""
    project_id, resource_type, resource_id, key, value, _ = text.split(_END)
    return ResourceKey(project_id, resource_type, resource_id), key, value


def unpack(text: str, count: int) -> tuple[ResourceKey, Tags]:
    """Take a row of ``QUERY``. The tags come back sorted by key."""
    project_id, resource_type, resource_id, *texts = text.split(_END)
    # MySQL cuts a long text short, and only warns.
    if len(texts) != 2 * count + 1:
        LOG.error('The tags of %s came cut short: group_concat_max_len?', resource_id)
        raise errors.Unavailable(database.NAME)
    tags = dict(sorted(zip(texts[:-1:2], texts[1::2], strict=True)))
    return ResourceKey(project_id, resource_type, resource_id), tags
