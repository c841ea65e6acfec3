"""Alembic migrations of the tag store."""
