"""A resource type of our own making, for the logic that sits above the real ones."""

import dataclasses
import uuid
from unittest import mock

import pytest
from oslo_context import context

from nova_tags.model import ids
from nova_tags.resources import base, types
from nova_tags.resources.caller import Caller
from nova_tags.store import database
from nova_tags.store.aliases import AliasStore


@dataclasses.dataclass(frozen=True, eq=False)
class Things(base.ResourceType):
    existing: dict = dataclasses.field(default_factory=dict)

    def add(self, owner='mine', start='', **fields):
        made = str(uuid.UUID(start + uuid.uuid4().hex[len(start) :]))
        self.existing[made] = base.Resource(made, owner, **fields)
        return made

    def find(self, caller, stems, all_projects):
        found = self.existing.values()
        return [each for each in found if set(ids.stems_of(each.id)) & set(stems)]

    def named(self, caller, stems):
        return self.find(caller, self.existing if stems is None else stems, False)

    def owners(self, admin, uuids):
        return {each.id: each.owner for each in self.find(admin, uuids, True)}


@pytest.fixture
def things():
    kind = Things('thing', 'th', 'InvalidThingID')
    with (
        mock.patch.dict(types.TYPES, {kind.name: kind}, clear=True),
        mock.patch.dict(types.BY_PREFIX, {kind.prefix: kind}, clear=True),
    ):
        yield kind


@pytest.fixture
def tag_database(tmp_path):
    made = database.Database(f'sqlite:///{tmp_path}/tags.db', sqlite_synchronous=False)
    made.migrate()
    return made


@pytest.fixture
def caller(tag_database):
    def make(role='member', project='mine', confined=False, **more):
        given = context.RequestContext(project_id=project, roles=[role], **more)
        return Caller(given, None, AliasStore(tag_database), confined)

    return make
