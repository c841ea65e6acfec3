import contextlib
import datetime
import multiprocessing
import time
import uuid

from nova_tags.model import history, patterns
from nova_tags.model.history import Origin
from nova_tags.model.records import ResourceKey
from nova_tags.store import database, schema
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Query
from nova_tags.store.known_ids import KnownIds
from nova_tags.store.tags import TagStore


def resource_keys(count):
    project = uuid.uuid4().hex
    return [ResourceKey(project, 'instance', str(uuid.uuid4())) for _ in range(count)]


def counting(resource_key, tags):
    number = int(tags.get('n', 0)) + 1
    return {'n': str(number), f'😀{number % 3}': 'é' * number}


def test_every_filter_and_page(db):
    store, records = TagStore(db), HistoryStore(db)
    some = resource_keys(2)
    project, command = some[0].project_id, f'req-{uuid.uuid4()}'
    moments = [
        store.update(some, counting, Origin(user, None, 'native', user, command))[1]
        for user in (f'a{project}', f'b{project}')
    ]
    store.update(resource_keys(1), counting, Origin())

    def count(**wanted):
        found = list(records.search(Query(project, **wanted), batch_size=3))
        assert found == sorted(set(found), reverse=True)
        return len(found)

    assert count() == count(request_ids=[command]) == 10
    assert count(uuid_prefixes=[some[0].resource_id[:20]]) == 5
    assert count(keys=patterns.AnyOf(['😀?'])) == 6
    assert count(keys=patterns.AnyOf(['N'])) == count(resource_types=['volume']) == 0
    assert count(user_ids=[f'a{project}']) == count(until=moments[0]) == 4
    assert count(request_ids=[f'b{project}']) == count(since=moments[1]) == 6
    assert KnownIds(db).ever_tagged('instance', [some[0].resource_id]) == some[:1]


def test_trimming(new_database):
    db = new_database()
    db.migrate()
    store, records, some = TagStore(db), HistoryStore(db), resource_keys(3)
    *_, horizon = (store.update(some, counting, Origin())[1] for _ in range(2))
    assert records.horizon() is None
    for moment in (horizon, horizon, horizon - datetime.timedelta(days=1)):
        sum(records.trim(moment, 4, dry_run=False))
    assert records.horizon() == horizon
    assert {each.changed_at for each in records.search(Query(None))} == {horizon}


def write_for_ever(url, some, started):
    store = TagStore(database.Database(url, sqlite_synchronous=False))
    while True:
        store.update(
            some, lambda _, tags: dict.fromkeys('ab', uuid.uuid4().hex), Origin()
        )
        started.set()


def test_a_killed_writer_leaves_no_tag_without_its_record(db):
    some, url = resource_keys(20), db.engine.url.render_as_string(hide_password=False)
    spawning = multiprocessing.get_context('spawn')
    with contextlib.ExitStack() as stack:
        workers = []
        for _ in range(4):
            started = spawning.Event()
            worker = spawning.Process(target=write_for_ever, args=(url, some, started))
            worker.start()
            stack.callback(worker.join)
            stack.callback(worker.kill)
            workers.append((worker, started))
        for worker, started in workers:
            assert started.wait(120)
            time.sleep(0.013)
            worker.kill()
    # This waits for the locks of a transaction that is still being ended.
    held, _ = TagStore(db).update(some, lambda _, tags: tags, Origin())
    replayed = history.reversals(HistoryStore(db).search(Query(some[0].project_id)))
    assert {change.resource_key: change.after for change in held} == {
        resource_key: {key: each.expect for key, each in keys.items()}
        for resource_key, keys in replayed.items()
    }
    each_key = [each for keys in replayed.values() for each in keys.values()]
    assert {(each.restore, each.is_interrupted) for each in each_key} == {(None, False)}


def test_records_are_in_order_of_writing_whatever_their_times(db):
    store, records, some = TagStore(db), HistoryStore(db), resource_keys(1)
    project = some[0].project_id
    first_at, _ = (store.update(some, counting, Origin())[1] for _ in range(2))
    row, earlier = schema.history.c, first_at - datetime.timedelta(seconds=2)
    second = schema.history.update().where(row.project_id == project)
    with db.transaction() as connection:
        connection.execute(
            second.where(row.changed_at > first_at), {'changed_at': earlier}
        )

    def values(**wanted):
        query = Query(project, keys=patterns.AnyOf(['n']), **wanted)
        return [each.after for each in records.search(query, batch_size=1)]

    assert values() == values(since=earlier) == ['2', '1']
    assert values(uuid_prefixes=[some[0].resource_id]) == ['2', '1']
    assert (values(since=first_at), values(until=earlier)) == (['1'], ['2'])
