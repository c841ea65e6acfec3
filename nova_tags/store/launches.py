"""The launches whose tags are not written yet."""

import datetime
import json

import sqlalchemy as sa

from nova_tags.model.launches import Launch
from nova_tags.store import database, schema, sql

_ROW = schema.launches.c


class AlreadyFinished(Exception):
    """Another worker has written the launch's tags."""


class LaunchStore:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def add(self, launch: Launch) -> None:
        document = launch.to_document()
        del document['requested_at']
        row = {
            'request_id': launch.request_id,
            'requested_at': launch.requested_at,
            'document': json.dumps(document),
        }

        def insert(connection: sa.Connection) -> None:
            upsert = sql.upsert(connection.dialect.name, schema.launches, 'document')
            connection.execute(upsert, row)

        self._db.write(insert)

    def requested_before(self, moment: datetime.datetime) -> list[Launch]:
        query = sa.select(_ROW.requested_at, _ROW.document)
        with self._db.transaction() as connection:
            rows = connection.execute(query.where(_ROW.requested_at < moment)).all()
        return [_launch(*row) for row in rows]

    def remove(self, launch: Launch) -> None:
        self._db.write(lambda connection: self.remove_in(launch, connection))

    def remove_in(self, launch: Launch, connection: sa.Connection) -> None:
        _delete(connection, launch)

    def claim(self, launch: Launch, connection: sa.Connection) -> None:
        """Remove a launch in a transaction, or raise if another worker has."""
        if not _delete(connection, launch):
            raise AlreadyFinished


def _delete(connection: sa.Connection, launch: Launch) -> bool:
    delete = schema.launches.delete().where(_ROW.request_id == launch.request_id)
    return bool(connection.execute(delete).rowcount)


def _launch(requested_at: datetime.datetime, text: str) -> Launch:
    document = json.loads(text) | {'requested_at': requested_at.isoformat()}
    return Launch.from_document(document)
