"""Record the runs of jobs, and where adopted and inherited tags came from."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = '0008'
down_revision = '0007'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    op.create_table(
        'ec2_tags_jobs',
        sa.Column('cell_uuid', _exact_text(36), primary_key=True),
        sa.Column('name', _exact_text(64), primary_key=True),
        sa.Column('run_interval', sa.Integer),
        sa.Column('listed_at', sa.BigInteger),
        sa.Column('started_at', sa.BigInteger),
        sa.Column('succeeded_at', sa.BigInteger),
        sa.Column('has_failed', sa.Boolean),
        sa.Column('summary', _exact_text(255)),
        sa.Column('lease_id', sa.String(32)),
        sa.Column('leased_until', sa.BigInteger),
        mysql_engine='InnoDB',
    )
    op.create_table(
        'ec2_tags_sources',
        sa.Column('kind', _exact_text(16), primary_key=True),
        sa.Column('resource_type', _exact_text(32), primary_key=True),
        sa.Column('resource_id', _exact_text(36), primary_key=True),
        sa.Column('project_id', _exact_text(64), primary_key=True),
        sa.Column('recorded_at', sa.BigInteger, nullable=False),
        sa.Column(
            'document',
            sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql', 'mariadb'),
            nullable=False,
        ),
        mysql_engine='InnoDB',
    )
