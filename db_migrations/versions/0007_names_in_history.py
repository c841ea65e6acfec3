"""Record the names of the user and the resource with each change."""

import sqlalchemy as sa
from alembic import op

revision = '0007'
down_revision = '0006'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    op.add_column('ec2_tags_history', sa.Column('user_name', _exact_text(255)))
    op.add_column('ec2_tags_history', sa.Column('is_creation', sa.Boolean))
    op.add_column('ec2_tags_history', sa.Column('resource_name', _exact_text(255)))
