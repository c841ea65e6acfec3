"""What jobs remember of each resource, such as where its tags came from."""

import datetime
import functools
import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from nova_tags.model import paging, times
from nova_tags.model.records import ResourceKey
from nova_tags.store import database, schema, sql

# The values of each key that the job "adopt" last saw among OpenStack's own tags.
STRINGS = 'strings'
# An ``inheritance.Derived`` for each key.
DERIVED = 'derived'
# A ``lifecycle.Countdown`` and a ``lifecycle.Switch``, of a server.
COUNTDOWN, SWITCH = 'countdown', 'switch'
_KINDS = (COUNTDOWN, DERIVED, STRINGS, SWITCH)

_ROW = schema.sources.c
_PAGE_SIZE = 10_000

Document = Mapping[str, Any]


class Source(NamedTuple):
    document: Document
    recorded_at: datetime.datetime


def record(
    kind: str,
    documents: Mapping[ResourceKey, Document],
    recorded_at: datetime.datetime,
    connection: sa.Connection,
) -> None:
    shared = {'kind': kind, 'recorded_at': recorded_at}
    rows = [
        {**shared, **resource._asdict(), 'document': json.dumps(documents[resource])}
        for resource in sorted(documents)
    ]
    if rows:
        dialect = connection.dialect.name
        connection.execute(
            sql.upsert(dialect, schema.sources, 'recorded_at', 'document'), rows
        )


class SourceStore:
    def __init__(self, db: database.Database) -> None:
        self._db = db

    def of_type(
        self, kind: str, type_name: str, project_id: str | None = None
    ) -> dict[ResourceKey, Source]:
        order = [_ROW.resource_id, _ROW.project_id]
        page = query = (
            sa.select(*order, _ROW.document, _ROW.recorded_at)
            .where(_ROW.kind == kind, _ROW.resource_type == type_name)
            .where(sa.true() if project_id is None else _ROW.project_id == project_id)
            .order_by(*order)
            .limit(_PAGE_SIZE)
        )
        found = {}
        while True:
            with self._db.transaction() as connection:
                rows: Sequence[Any] = connection.execute(page).all()
            for uuid, owner, text, recorded_at in rows:
                resource = ResourceKey(owner, type_name, uuid)
                found[resource] = Source(json.loads(text), recorded_at)
            if len(rows) < _PAGE_SIZE:
                return found
            page = query.where(sql.follows(self._db.engine.name, order, rows[-1]))

    def of_resources(
        self, kind: str, resource_keys: Collection[ResourceKey]
    ) -> dict[ResourceKey, Document]:
        found = {}
        for batch in paging.batches(resource_keys, paging.BATCH_SIZE):
            query = sa.select(
                _ROW.document, *(_ROW[name] for name in ResourceKey._fields)
            ).where(
                _ROW.kind == kind,
                _ROW.resource_type.in_({key.resource_type for key in batch}),
                _ROW.resource_id.in_([key.resource_id for key in batch]),
            )
            with self._db.transaction() as connection:
                for text, *resource in connection.execute(query).all():
                    found[ResourceKey(*resource)] = json.loads(text)
        return found

    def write(self, kind: str, documents: Mapping[ResourceKey, Document]) -> None:
        self._db.write(functools.partial(record, kind, documents, times.now()))

    def remove(
        self, resource_keys: Collection[ResourceKey], kinds: Collection[str] = _KINDS
    ) -> None:
        same_row = [
            column == sa.bindparam(column.name) for column in schema.sources.primary_key
        ]
        rows = [
            {'kind': kind, **resource._asdict()}
            for kind in kinds
            for resource in resource_keys
        ]
        delete = schema.sources.delete().where(*same_row)
        self._db.write(lambda connection: connection.execute(delete, rows))
