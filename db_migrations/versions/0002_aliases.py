"""Create the table of the ids that ec2-api gave out."""

import sqlalchemy as sa
from alembic import op

revision = '0002'
down_revision = '0001'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    op.create_table(
        'ec2_tags_aliases',
        sa.Column('ec2_id', _exact_text(30), primary_key=True),
        sa.Column('resource_id', _exact_text(36), nullable=False),
        mysql_engine='InnoDB',
    )
    op.create_index('ec2_tags_aliases_by_resource', 'ec2_tags_aliases', ['resource_id'])
