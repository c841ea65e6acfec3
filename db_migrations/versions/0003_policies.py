"""Create the table of tag policies."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = '0003'
down_revision = '0002'


def upgrade() -> None:
    owner = (
        sa.String(64)
        .with_variant(sa.String(64, collation='C'), 'postgresql')
        .with_variant(sa.VARBINARY(4 * 64), 'mysql', 'mariadb')
    )
    documents = sa.Text().with_variant(mysql.MEDIUMTEXT(), 'mysql', 'mariadb')
    op.create_table(
        'ec2_tags_policies',
        sa.Column('owner', owner, primary_key=True),
        sa.Column('revision', sa.String(32), nullable=False),
        sa.Column('documents', documents, nullable=False),
        mysql_engine='InnoDB',
    )
