"""Index the history for its filters, and for one key of a resource."""

from alembic import op

revision = '0011'
down_revision = '0010'

_TABLE = 'ec2_tags_history'
_INDEXES = {
    'of_tag': ['resource_id', 'tag_key', 'changed_at'],
    'by_key': ['tag_key', 'project_id', 'number'],
    'by_user': ['user_id', 'number'],
    'by_user_name': ['user_name', 'user_id'],
    'by_name': ['resource_name', 'project_id'],
}


def upgrade() -> None:
    for name, columns in _INDEXES.items():
        op.create_index(f'{_TABLE}_{name}', _TABLE, columns)
    op.drop_index(f'{_TABLE}_by_resource', _TABLE)
