"""Reading and writing tag policies."""

import json
import uuid
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import sqlalchemy as sa

from nova_tags.model import paging
from nova_tags.model.policies import Policy
from nova_tags.store import database, schema, sql

_ROW = schema.policies.c
_CLOUD = ''
_REVISIONS = sa.select(_ROW.owner, _ROW.revision)
_OF_OWNERS = _ROW.owner.in_(sa.bindparam('owners', expanding=True))
_REVISIONS_OF = _REVISIONS.where(_OF_OWNERS)
_ROWS_OF = sa.select(schema.policies).where(_OF_OWNERS)


class _Seen(NamedTuple):
    revision: str | None
    policies: list[Policy]


_NONE = _Seen(None, [])


class PolicyStore:
    """Every read asks the database, but parses only what has changed since the last."""

    def __init__(self, db: database.Database) -> None:
        self._db = db
        self._seen: dict[str, _Seen] = {}

    def read(self, project_ids: Collection[str] | None) -> list[Policy]:
        """Return the cloud's policies, then these projects' or, for None, all."""
        with self._db.transaction() as connection:
            if project_ids is None:
                rows = connection.execute(_REVISIONS)
            else:
                owners = [_CLOUD, *project_ids]
                rows = connection.execute(_REVISIONS_OF, {'owners': owners})
            revisions = dict(rows.tuples().all())
            seen = {
                owner: self._seen.get(owner, _NONE) if owner in revisions else _NONE
                for owner in sorted({_CLOUD, *(project_ids or ()), *revisions})
            }
            stale = [o for o, each in revisions.items() if seen[o].revision != each]
            for batch in paging.batches(stale, sql.BATCH_SIZE):
                for owner, revision, text in connection.execute(
                    _ROWS_OF, {'owners': batch}
                ):
                    documents = sorted(json.loads(text).items())
                    policies = [Policy(n, owner or None, d) for n, d in documents]
                    seen[owner] = _Seen(revision, policies)
        self._seen.update(seen)
        return [policy for each in seen.values() for policy in each.policies]

    def last_seen(self, project_id: str) -> tuple[list[Policy], bool]:
        """Return what this process last read, and whether it has read them all."""
        seen = [self._seen.get(owner) for owner in (_CLOUD, project_id)]
        return [p for each in seen if each for p in each.policies], all(seen)

    def change(
        self, project_id: str | None, edit: Callable[[dict[str, Any]], object]
    ) -> None:
        """Let ``edit`` change an owner's documents in place, one writer at a time."""
        owner, revision = project_id or _CLOUD, uuid.uuid4().hex
        row = _ROW.owner == owner

        def work(connection: sa.Connection) -> None:
            connection.execute(
                sql.upsert(connection.dialect.name, schema.policies, revision=revision),
                {'owner': owner, 'revision': revision, 'documents': '{}'},
            )
            text = connection.scalars(sa.select(_ROW.documents).where(row)).one()
            edit(documents := json.loads(text))
            changed = schema.policies.update().where(row)
            connection.execute(changed.values(documents=json.dumps(documents)))

        self._db.write(work)
