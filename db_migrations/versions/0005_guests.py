"""Create the table of the servers whose guests may read their tags."""

import sqlalchemy as sa
from alembic import op

revision = '0005'
down_revision = '0004'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    op.create_table(
        'ec2_tags_guests',
        sa.Column('project_id', _exact_text(64), primary_key=True),
        sa.Column('resource_type', _exact_text(32), primary_key=True),
        sa.Column('resource_id', _exact_text(36), primary_key=True),
        mysql_engine='InnoDB',
    )
