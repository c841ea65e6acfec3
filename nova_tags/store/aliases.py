"""Old ids that keep working."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from nova_tags.model import paging
from nova_tags.store import database, schema, sql


class AliasStore:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def find(self, ec2_ids: Collection[str]) -> dict[str, str]:
        """Map those of the ids that are aliases to their resources' UUIDs."""
        found: dict[str, str] = {}
        with self._db.transaction() as connection:
            for batch in paging.batches(ec2_ids, sql.BATCH_SIZE):
                query = sa.select(schema.aliases).where(
                    schema.aliases.c.ec2_id.in_(batch)
                )
                found.update((row[0], row[1]) for row in connection.execute(query))
        return found

    def add(self, aliases: Mapping[str, str]) -> None:
        if rows := [{'ec2_id': k, 'resource_id': v} for k, v in aliases.items()]:
            with self._db.transaction() as connection:
                connection.execute(schema.aliases.insert(), rows)
