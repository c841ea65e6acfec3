import pytest

from nova_tags.store import database


@pytest.fixture(scope='module')
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp('store') / 'tags.db'
    created = database.Database(
        f'sqlite:///{path}?timeout=60', sqlite_synchronous=False
    )
    created.migrate()
    return created
