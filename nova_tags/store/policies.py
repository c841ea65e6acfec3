"""Reading and writing tag policies."""

import json
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa

from nova_tags.model import paging
from nova_tags.model.policies import Policy
from nova_tags.store import database, schema, sql

_ROW = schema.policies.c
_CLOUD = ''
# This row has no policies. Its revision changes whenever any other row's does.
_ANY_OWNER = '*'
_FIRST_SCHEMA_WITH_POLICIES = '0003'

_REVISIONS = sa.select(_ROW.owner, _ROW.revision)
# As one text, which the driver reads far faster than a row for each project.
_ALL_REVISIONS = sa.select(sa.func.aggregate_strings(_ROW.revision, ''))
_OF_OWNERS = _ROW.owner.in_(sa.bindparam('owners', expanding=True))
_REVISIONS_OF = _REVISIONS.where(_OF_OWNERS)
_ROWS_OF = sa.select(schema.policies).where(_OF_OWNERS)
_LATEST_REVISION = sa.select(_ROW.revision).where(_ROW.owner == _ANY_OWNER)
_LOCKED_LATEST_REVISION = _LATEST_REVISION.with_for_update(read=True)

# By owner.
Revisions = dict[str, str]


class PoliciesChanged(Exception):
    """A write was validated by policies that are no longer the current ones."""


class OwnerPolicies(NamedTuple):
    revision: str
    policies: list[Policy]


class Snapshot(NamedTuple):
    """The policies of the cloud and of some projects, as they were when read."""

    policies: list[Policy]
    owners: list[str]
    revisions: Revisions

    def require_current(self, connection: sa.Connection) -> None:
        """Raise if the policies have changed, and keep them as they are until commit.

        Call this last in a transaction, since every change of a policy then waits.
        """
        latest = connection.scalar(_LOCKED_LATEST_REVISION)
        if latest == self.revisions.get(_ANY_OWNER):
            return
        # On MySQL, only a locking read sees past the transaction's snapshot.
        query = _REVISIONS_OF.with_for_update(read=True)
        current = _revisions(connection.execute(query, {'owners': self.owners}))
        if any(
            current.get(owner) != self.revisions.get(owner) for owner in self.owners
        ):
            raise PoliciesChanged


class PolicyStore:
    """Every read asks the database, but parses only what has changed since the last."""

    def __init__(self, db: database.Database) -> None:
        self._db = db
        self._parsed: dict[str, OwnerPolicies] = {}
        # Every owner's revision, and all their policies.
        self._all: tuple[str | None, list[Policy]] = (None, [])

    def read(self, project_ids: Collection[str] | None) -> list[Policy]:
        """Return the cloud's policies, then these projects' or, for None, all."""
        if project_ids is not None:
            return self.snapshot(project_ids).policies
        with self._db.transaction() as connection:
            known_revisions, policies = self._all
            if (current := connection.scalar(_ALL_REVISIONS)) != known_revisions:
                revisions = _revisions(connection.execute(_REVISIONS))
                policies = self._policies(connection, revisions)
                self._all = current, policies
        return list(policies)

    def snapshot(self, project_ids: Collection[str]) -> Snapshot:
        owners = [_CLOUD, *project_ids]
        with self._db.transaction() as connection:
            rows = connection.execute(_REVISIONS_OF, {'owners': [_ANY_OWNER, *owners]})
            revisions = _revisions(rows)
            return Snapshot(self._policies(connection, revisions), owners, revisions)

    def revision(self) -> str:
        """Return what changes whenever any policy does."""
        with self._db.transaction() as connection:
            return connection.scalar(_LATEST_REVISION) or ''

    def changed_since(self, known: Mapping[str, str]) -> dict[str, OwnerPolicies]:
        """Return the owners whose revisions are not the known ones."""
        with self._db.transaction() as connection:
            latest = connection.scalar(_LATEST_REVISION)
            if latest is not None and latest == known.get(_ANY_OWNER):
                return {}
            revisions = _revisions(connection.execute(_REVISIONS))
            changed = [
                owner
                for owner, revision in revisions.items()
                if known.get(owner) != revision and owner != _ANY_OWNER
            ]
            found = dict(_load(connection, changed))
        # The revision from before the others were read, so that no change is missed.
        if latest is not None:
            found[_ANY_OWNER] = OwnerPolicies(latest, [])
        return found

    def was_never_created(self) -> bool:
        revision = self._db.revision()
        return revision is None or revision < _FIRST_SCHEMA_WITH_POLICIES

    def change(
        self, project_id: str | None, edit: Callable[[dict[str, Any]], object]
    ) -> None:
        """Let ``edit`` change an owner's documents in place, one writer at a time."""
        owner, revision = project_id or _CLOUD, uuid.uuid4().hex
        row = _ROW.owner == owner

        def work(connection: sa.Connection) -> None:
            upsert = sql.upsert(connection.dialect.name, schema.policies, 'revision')
            for changed_owner in (_ANY_OWNER, owner):
                connection.execute(
                    upsert,
                    {'owner': changed_owner, 'revision': revision, 'documents': '{}'},
                )
            text = connection.scalars(sa.select(_ROW.documents).where(row)).one()
            edit(documents := json.loads(text))
            changed = schema.policies.update().where(row)
            connection.execute(changed.values(documents=json.dumps(documents)))

        self._db.write(work)

    def _policies(
        self, connection: sa.Connection, revisions: Revisions
    ) -> list[Policy]:
        owners = sorted(revisions.keys() - {_ANY_OWNER})
        current = {}
        for owner in owners:
            parsed = self._parsed.get(owner)
            if parsed and parsed.revision == revisions[owner]:
                current[owner] = parsed
        current.update(
            _load(connection, [owner for owner in owners if owner not in current])
        )
        self._parsed.update(current)
        return [policy for owner in owners for policy in current[owner].policies]


def _revisions(rows: Any) -> Revisions:
    return dict(rows.tuples().all())


def _load(
    connection: sa.Connection, owners: Collection[str]
) -> Iterator[tuple[str, OwnerPolicies]]:
    for batch in paging.batches(owners, paging.BATCH_SIZE):
        for owner, revision, text in connection.execute(_ROWS_OF, {'owners': batch}):
            documents = sorted(json.loads(text).items())
            policies = [
                Policy(name, owner or None, document) for name, document in documents
            ]
            yield owner, OwnerPolicies(revision, policies)
