"""Record the steps that expiry and schedules take."""

import sqlalchemy as sa
from alembic import op

revision = '0010'
down_revision = '0009'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    op.create_table(
        'ec2_tags_steps',
        sa.Column('id', _exact_text(36), primary_key=True),
        sa.Column('taken_at', sa.BigInteger, nullable=False),
        sa.Column('project_id', _exact_text(64), nullable=False),
        sa.Column('resource_id', _exact_text(36), nullable=False),
        sa.Column('name', _exact_text(255)),
        sa.Column('policy', _exact_text(64), nullable=False),
        sa.Column('step', _exact_text(16), nullable=False),
        sa.Column('outcome', _exact_text(16), nullable=False),
        sa.Column('detail', _exact_text(255)),
        mysql_engine='InnoDB',
    )
    op.create_index(
        'ec2_tags_steps_by_project', 'ec2_tags_steps', ['project_id', 'taken_at', 'id']
    )
    op.create_index('ec2_tags_steps_by_time', 'ec2_tags_steps', ['taken_at', 'id'])
