"""Alembic's entry point; ``nova-tags-manage db sync`` supplies the connection."""

from alembic import context

import db_migrations

context.configure(
    connection=context.config.attributes['connection'],
    version_table=db_migrations.VERSION_TABLE,
)
with context.begin_transaction():
    context.run_migrations()
