"""A resource type of our own making, and what else our own logic needs."""

from unittest import mock

import pytest
from oslo_context import context

from nova_tags import conf as options
from nova_tags.model import resource_types
from nova_tags.model.scope import Scope
from nova_tags.providers import registry
from nova_tags.providers.caller import Caller
from nova_tags.store import database
from nova_tags.store.known_ids import KnownIds
from tests.support import tag_databases
from tests.support.fake_providers import FakeProvider


@pytest.fixture
def things():
    declared = resource_types.ResourceType(
        'thing', 'th', 'InvalidThingID', label='Thing'
    )
    provider = FakeProvider('thing')
    with (
        mock.patch.dict(resource_types.TYPES, {'thing': declared}, clear=True),
        mock.patch.dict(resource_types.BY_PREFIX, {'th': declared}, clear=True),
        mock.patch.dict(registry.BY_TYPE, {'thing': provider}, clear=True),
    ):
        yield provider


@pytest.fixture
def tag_database(tmp_path):
    tag_databases.create(path := tmp_path / 'tags.db')
    return database.Database(f'sqlite:///{path}', sqlite_synchronous=False)


@pytest.fixture
def caller(tag_database):
    def make(role='member', project='mine', is_project_only=False, scope=None, **more):
        return Caller(
            context.RequestContext(project_id=project, roles=[role], **more),
            None,
            KnownIds(tag_database),
            scope or Scope(project),
            is_project_only=is_project_only,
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
