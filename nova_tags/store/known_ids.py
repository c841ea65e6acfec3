"""What the tag database knows of ids. Who may reach a resource is decided elsewhere."""

from collections.abc import Collection, Mapping

import sqlalchemy as sa

from nova_tags.model import paging
from nova_tags.model.records import ResourceKey
from nova_tags.store import database, schema, sql


class KnownIds:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def aliases(self, ec2_ids: Collection[str]) -> dict[str, str]:
        """Map those of the ids that ec2-api gave out to their resources' UUIDs."""
        found: dict[str, str] = {}
        with self._db.transaction() as connection:
            for batch in paging.batches(ec2_ids, paging.BATCH_SIZE):
                is_wanted = schema.aliases.c.ec2_id.in_(batch)
                rows = connection.execute(sa.select(schema.aliases).where(is_wanted))
                found.update((row.ec2_id, row.resource_id) for row in rows)
        return found

    def add_aliases(self, aliases: Mapping[str, str]) -> None:
        rows = [
            {'ec2_id': ec2_id, 'resource_id': uuid} for ec2_id, uuid in aliases.items()
        ]
        if rows:
            with self._db.transaction() as connection:
                connection.execute(schema.aliases.insert(), rows)

    def tagged(
        self, project_id: str, type_name: str, uuids: Collection[str]
    ) -> set[str]:
        """Return those of the UUIDs that the project has tags on."""
        tag = schema.tags.c
        query = sa.select(tag.resource_id).distinct()
        query = query.where(
            tag.project_id == project_id, tag.resource_type == type_name
        )
        found: set[str] = set()
        with self._db.transaction() as connection:
            for batch in paging.batches(uuids, paging.BATCH_SIZE):
                is_wanted = tag.resource_id.in_(batch)
                found.update(connection.scalars(query.where(is_wanted)))
        return found

    def ever_tagged(
        self, type_name: str, uuid_prefixes: Collection[str]
    ) -> list[ResourceKey]:
        """Return the resources, of any project, that have tags or a history."""
        queries = [
            sa.select(row.project_id, row.resource_type, row.resource_id).where(
                sql.starts_with_any(row.resource_id, uuid_prefixes)
            )
            for row in (schema.history.c, schema.tags.c)
        ]
        with self._db.transaction() as connection:
            rows = connection.execute(sa.union(*queries)).all()
        return [ResourceKey(*row) for row in rows if row.resource_type == type_name]
