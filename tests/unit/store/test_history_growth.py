"""What a search of the history examines does not follow the history's size."""

import datetime
import itertools

import pytest

from nova_tags.model import paging, patterns
from nova_tags.store import history_search, schema
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Position, Query
from tests.support import rows_examined

ROWS, WINDOW = 12_000, 200
START = datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC)


def at(minutes):
    return START + datetime.timedelta(minutes=minutes)


def server(number):
    return f'{number % 40:08x}-0000-4000-8000-000000000000'


def row(number):
    return {
        'number': number + 1,
        # Three at a time, so that a window can end among records of one moment.
        'changed_at': at(number // 3),
        'project_id': 'other' if number % 7 == 0 else 'mine',
        'resource_type': 'volume' if number % 1000 == 1 else 'instance',
        'resource_id': server(number),
        'tag_key': 'rare' if number == 5 else f'key{number // 40 % 10}',
        'user_id': f'id{number % 3}',
        'user_name': f'user{number % 3}',
        'resource_name': f'name{number}',
        'request_id': f'req-{number // 4000}',
    }


@pytest.fixture(scope='module')
def store(db):
    with db.transaction() as connection:
        for batch in paging.batches(map(row, range(ROWS)), 2000):
            connection.execute(schema.history.insert(), batch)
        connection.exec_driver_sql(
            f'ANALYZE {"TABLE" if db.engine.name == "mysql" else ""} ec2_tags_history'
        )
    return HistoryStore(db)


@pytest.fixture(autouse=True)
def small_windows(monkeypatch):
    monkeypatch.setattr(history_search, 'FEW', WINDOW)
    monkeypatch.setattr(history_search, 'WINDOW_SIZE', WINDOW)


SEARCHES = [
    ({}, lambda row: True),
    ({'until': at(900)}, lambda row: row['changed_at'] <= at(900)),
    ({'since': at(100)}, lambda row: row['changed_at'] >= at(100)),
    (
        {'since': at(50), 'until': at(60)},
        lambda row: at(50) <= row['changed_at'] <= at(60),
    ),
    ({'keys': patterns.AnyOf(['rare'])}, lambda row: row['tag_key'] == 'rare'),
    ({'keys': patterns.AnyOf(['key3'])}, lambda row: row['tag_key'] == 'key3'),
    ({'keys': patterns.AnyOf(['*re'])}, lambda row: row['tag_key'] == 'rare'),
    ({'user_ids': ['nobody']}, lambda row: False),
    (
        {'user_ids': ['id1'], 'resource_types': ['volume'], 'since': at(1)},
        lambda row: (
            (row['user_id'], row['resource_type']) == ('id1', 'volume')
            and row['number'] > 3
        ),
    ),
]


@pytest.mark.parametrize('project_id', ['mine', None])
@pytest.mark.parametrize(('wanted', 'matches'), SEARCHES)
def test_a_search_finds_all_in_statements_that_examine_little(
    db, store, project_id, wanted, matches
):
    query = Query(project_id, **wanted)
    expected = [
        each['number']
        for each in map(row, reversed(range(ROWS)))
        if project_id in (None, each['project_id']) and matches(each)
    ]
    assert [record.number for record in store.search(query, batch_size=20)] == expected
    is_period = 'since' in wanted or 'until' in wanted
    for before in (None, Position(2000, at(666) if is_period else None)):
        with rows_examined.counting(db.engine) as work:
            next(store.search_in_batches(query, before, 20))
        assert work.rows < ROWS / 8


def test_a_rare_key_is_in_the_first_batch(store):
    first = next(
        store.search_in_batches(Query('mine', keys=patterns.AnyOf(['rare'])), None, 20)
    )
    assert ([record.number for record in first.records], first.end) == ([6], None)


def test_usage_examines_neither_other_keys_nor_earlier_changes(db, store):
    with rows_examined.counting(db.engine) as work:
        found = store.of_resources(list(map(server, range(40))), ['key3'], at(3700))
    assert sum(map(len, found.values())) == 80
    assert work.rows < ROWS / 4


def test_a_name_is_found_through_an_index(db, store):
    with rows_examined.counting(db.engine) as work:
        assert store.resource_ids_named('mine', ['name41']) == {server(41)}
        assert store.user_ids_named(['nobody']) == set()
    assert work.rows < 100


def test_trimming_looks_a_large_request_up_once(db, store):
    with rows_examined.counting(db.engine) as work:
        batches = store.trim(at(2000), 100, dry_run=True)
        assert sum(itertools.islice(batches, 30)) == 3000
    assert work.statements == 30 + 1


def test_the_changed_resources_are_listed_only_while_the_changes_are_few(db, store):
    late = [row(number) for number in range(3 * 3995, ROWS)]
    mine = [each['resource_id'] for each in late if each['project_id'] == 'mine']
    with rows_examined.counting(db.engine) as work:
        assert store.changed_resource_ids(['mine'], at(3995), len(mine)) == set(mine)
        assert store.changed_resource_ids(['mine'], at(3995), len(mine) - 1) is None
        assert store.changed_resource_ids(['mine'], at(0), 40) is None
    assert work.rows < ROWS / 10
