"""NOVA_TAGS_TEST_DATABASES lists the databases to run the store's tests on."""

import contextlib
import os

import pytest

from nova_tags.store import database
from tests.support import servers

SERVERS = {'mariadb': servers.MariaDB, 'postgresql': servers.PostgreSQL}


@pytest.fixture(
    scope='module',
    params=os.environ.get('NOVA_TAGS_TEST_DATABASES', 'sqlite').split(','),
)
def new_database(request, tmp_path_factory):
    """Return a function that makes an empty database."""
    with contextlib.ExitStack() as stack:
        if request.param == 'sqlite':

            def create():
                return (
                    f'sqlite:///{tmp_path_factory.mktemp("store")}/tags.db?timeout=60'
                )
        else:
            create = stack.enter_context(SERVERS[request.param]()).create_database
        yield lambda: database.Database(create(), timeout=30, sqlite_synchronous=False)


@pytest.fixture(scope='module')
def db(new_database):
    created = new_database()
    created.migrate()
    return created
