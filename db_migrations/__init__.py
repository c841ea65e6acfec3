"""Alembic migrations of the tag store."""

# Not alembic's default, which Nova uses in the database that we may share with it.
VERSION_TABLE = 'ec2_tags_alembic_version'
