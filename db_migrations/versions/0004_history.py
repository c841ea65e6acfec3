"""Create the tables of the history.

Nothing is copied into them: a tag with no record counts as held all along.
"""

import sqlalchemy as sa
from alembic import op

revision = '0004'
down_revision = '0003'


def _exact_text(length: int) -> sa.types.TypeEngine[str]:
    return (
        sa.String(length)
        .with_variant(sa.String(length, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * length), 'mysql', 'mariadb')
    )


def upgrade() -> None:
    number = sa.BigInteger().with_variant(sa.Integer(), 'sqlite')
    op.create_table(
        'ec2_tags_history',
        sa.Column('number', number, primary_key=True),
        sa.Column('changed_at', sa.BigInteger, nullable=False),
        sa.Column('project_id', _exact_text(64), nullable=False),
        sa.Column('resource_type', _exact_text(32), nullable=False),
        sa.Column('resource_id', _exact_text(36), nullable=False),
        sa.Column('tag_key', _exact_text(128), nullable=False),
        sa.Column('value_before', _exact_text(256)),
        sa.Column('value_after', _exact_text(256)),
        sa.Column('user_id', _exact_text(64)),
        sa.Column('service_user_id', _exact_text(64)),
        sa.Column('via', _exact_text(32)),
        sa.Column('request_id', _exact_text(64)),
        sa.Column('global_request_id', _exact_text(64)),
        sa.Index('ec2_tags_history_by_time', 'changed_at', 'number'),
        sa.Index('ec2_tags_history_by_project', 'project_id', 'changed_at', 'number'),
        sa.Index('ec2_tags_history_by_resource', 'resource_id'),
        sa.Index('ec2_tags_history_by_request', 'request_id'),
        sa.Index('ec2_tags_history_by_global_request', 'global_request_id'),
        mysql_engine='InnoDB',
    )
    op.create_table(
        'ec2_tags_trims',
        sa.Column('horizon', sa.BigInteger, primary_key=True, autoincrement=False),
        mysql_engine='InnoDB',
    )
