"""Record launches, mark each resource's region, and index the history by number."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = '0006'
down_revision = '0005'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    op.create_table(
        'ec2_tags_launches',
        sa.Column('request_id', _exact_text(64), primary_key=True),
        sa.Column('requested_at', sa.BigInteger, nullable=False),
        sa.Column(
            'document',
            sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql', 'mariadb'),
            nullable=False,
        ),
        mysql_engine='InnoDB',
    )
    op.add_column('ec2_tags_resources', sa.Column('region_name', _exact_text(255)))
    op.add_column('ec2_tags_resources', sa.Column('cell_uuid', _exact_text(36)))
    op.create_index(
        'ec2_tags_history_in_order', 'ec2_tags_history', ['project_id', 'number']
    )
    op.execute(
        'INSERT INTO ec2_tags_policies (owner, revision, documents) '
        "VALUES ('*', '', '{}')"
    )
    # Purging finds every server through this table, also one that has no tags.
    op.execute(
        'INSERT INTO ec2_tags_resources '
        '(project_id, resource_type, resource_id, writes) '
        'SELECT g.project_id, g.resource_type, g.resource_id, 0 '
        'FROM ec2_tags_guests g LEFT JOIN ec2_tags_resources r '
        'ON r.project_id = g.project_id AND r.resource_type = g.resource_type '
        'AND r.resource_id = g.resource_id '
        'WHERE r.resource_id IS NULL'
    )
