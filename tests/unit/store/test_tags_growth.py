"""A page of tags examines few rows, however deep it is."""

import pytest

from nova_tags.model import filters, patterns, resource_types
from nova_tags.store import schema, tags
from nova_tags.store.tags import TagStore
from tests.support import rows_examined

SERVERS = 4000


def server(number):
    return f'{number:08x}-0000-4000-8000-000000000000'


@pytest.fixture(scope='module')
def store(db):
    if db.engine.name == 'sqlite':
        pytest.skip('SQLite sorts all later rows, and serves no large cloud')
    shared = {'project_id': 'mine', 'resource_type': 'instance', 'tag_value': ''}
    rows = [
        shared | {'resource_id': server(number), 'tag_key': 'env'}
        for number in range(SERVERS)
    ]
    with db.transaction() as connection:
        connection.execute(schema.tags.insert(), rows)
        connection.exec_driver_sql(
            f'ANALYZE {"TABLE" if db.engine.name == "mysql" else ""} ec2_tags'
        )
    return TagStore(db)


@pytest.mark.parametrize('project_id', ['mine', None])
@pytest.mark.parametrize('types', [['instance'], list(resource_types.TYPES)])
def test_a_deep_page_does_not_read_the_earlier_ones(db, store, project_id, types):
    after = ['mine', 'instance', server(3000), 'env']
    with rows_examined.counting(db.engine) as work:
        page = next(store.scan(project_id, types, None, [], after, 10))
    assert [key.resource_id for key in page] == list(map(server, range(3001, 3011)))
    assert work.rows < SERVERS / 20


@pytest.mark.parametrize('project_id', ['mine', None])
@pytest.mark.parametrize('types', [['instance'], list(resource_types.TYPES)])
def test_a_leading_wildcard_reads_only_its_window(
    db, store, monkeypatch, project_id, types
):
    monkeypatch.setattr(tags, 'WINDOW_SIZE', 50)
    after = ['mine', 'instance', server(2000), 'env']
    nothing = [filters.TagCondition(values=patterns.AnyOf(['*zzz']))]
    with rows_examined.counting(db.engine) as work:
        until = store.window_end(project_id, types, after)
        batches = list(store.scan(project_id, types, None, nothing, after, 10, until))
    assert (until, batches) == (['mine', 'instance', server(2050), 'env'], [{}])
    assert work.rows < SERVERS / 10
