"""A resource type of our own making, and what else our own logic needs."""

import dataclasses
import uuid
from unittest import mock

import pytest
from oslo_context import context

from nova_tags import conf as options
from nova_tags.model import ids
from nova_tags.resources import base, types
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller
from nova_tags.store import database
from nova_tags.store.aliases import AliasStore


@dataclasses.dataclass(frozen=True, eq=False)
class Things(base.ResourceType):
    existing: dict = dataclasses.field(default_factory=dict)

    def add(self, owner='mine', start='', shared=False, standing=None, name=None):
        made = str(uuid.UUID(start + uuid.uuid4().hex[len(start) :]))
        self.existing[made] = base.Resource(
            made,
            owner,
            standing or (Standing.SHARED if shared else Standing.FOREIGN),
            name,
        )
        return made

    def find(self, caller, stems, all_projects):
        return [
            each._replace(standing=Standing.OWN)
            if each.owner == caller.project_id
            else each
            for each in self.existing.values()
            if set(ids.stems_of(each.id)) & set(stems)
        ]

    def named(self, caller, stems):
        return self.find(caller, self.existing if stems is None else stems, False)

    def gone(self, admin, holders):
        return [each for each in holders if each.resource_id not in self.existing]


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
    def make(role='member', project='mine', confined=False, tagged=(), **more):
        given = context.RequestContext(project_id=project, roles=[role], **more)
        return Caller(
            given,
            None,
            AliasStore(tag_database),
            lambda _, uuids: {*tagged} & uuids,
            confined,
        )

    return make


@pytest.fixture
def nova_conf(tmp_path):
    def load(text=''):
        (tmp_path / 'nova.conf').write_text(text)
        conf = options.outside_nova()
        conf([], default_config_files=[f'{tmp_path}/nova.conf'], default_config_dirs=[])
        return conf

    return load
