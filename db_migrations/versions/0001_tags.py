"""Create the tables of tags and of tagged resources."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = '0001'
down_revision = None

# DYNAMIC allows index entries as long as a key with its value.
MYSQL_OPTIONS: dict[str, Any] = {
    'mysql_engine': 'InnoDB',
    'mysql_row_format': 'DYNAMIC',
}


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def _resource_columns() -> list[sa.Column[str]]:
    return [
        sa.Column('project_id', _exact_text(64), primary_key=True),
        sa.Column('resource_type', _exact_text(32), primary_key=True),
        sa.Column('resource_id', _exact_text(36), primary_key=True),
    ]


def upgrade() -> None:
    op.create_table(
        'ec2_tags',
        *_resource_columns(),
        sa.Column('tag_key', _exact_text(128), primary_key=True),
        sa.Column('tag_value', _exact_text(256), nullable=False),
        **MYSQL_OPTIONS,
    )
    op.create_index(
        'ec2_tags_by_key',
        'ec2_tags',
        ['tag_key', 'project_id', 'tag_value', 'resource_type', 'resource_id'],
    )
    op.create_index('ec2_tags_by_value', 'ec2_tags', ['tag_value', 'project_id'])
    op.create_index('ec2_tags_by_resource', 'ec2_tags', ['resource_id'])
    op.create_table(
        'ec2_tags_resources',
        *_resource_columns(),
        sa.Column('writes', sa.BigInteger, nullable=False),
        **MYSQL_OPTIONS,
    )
