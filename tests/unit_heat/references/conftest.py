"""Stacks in Heat's own database, which is held in memory."""

import uuid
from unittest import mock

import pytest
from heat.common import context, exception
from heat.db import api as db_api
from heat.db import models
from heat.engine import stack, template
from oslo_config import cfg

from heat_plugins.references import pending
from tests.support import engine


@pytest.fixture(scope='session')
def _database():
    engine.initialise()
    cfg.CONF.set_override('connection', 'sqlite://', 'database')
    models.BASE.metadata.create_all(db_api.get_engine())


@pytest.fixture
def denied():
    """The rules of Heat's policy that the caller fails."""
    return set()


@pytest.fixture
def store_stack(_database, denied):
    """Store a stack and its resources, by default in the test's own project."""

    def enforce(_, action, scope, target, **options):
        if (scope, action) in denied:
            raise exception.Forbidden
        return True

    pending._classes_in.cache_clear()
    own_project, other_project = uuid.uuid4().hex, uuid.uuid4().hex
    # A resource holds its stack weakly.
    kept = []

    def store_stack(name, resources, is_foreign=False, status='COMPLETE', **more):
        project = other_project if is_foreign else own_project
        # An admin's database queries reach into other projects.
        caller = context.RequestContext(project_id=project, is_admin=True)
        caller.policy = mock.Mock(enforce=enforce)
        document = {'heat_template_version': '2021-04-16', 'resources': resources}
        stored = stack.Stack(
            caller,
            name,
            template.Template(document),
            action='CREATE',
            status=status,
            user_creds_id=1,
            **more,
        )
        stored.store()
        for resource in stored.values():
            resource.action, resource.status = 'CREATE', status
            resource.resource_id = str(uuid.uuid4())
            resource.store()
        kept.append(stored)
        return stored

    return store_stack
