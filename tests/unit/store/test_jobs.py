import concurrent.futures
import datetime

from nova_tags.model import times
from nova_tags.model.records import ResourceKey
from nova_tags.store import sources
from nova_tags.store.jobs import JobStore

MINUTE = datetime.timedelta(minutes=1)


def test_one_of_many_racing_agents_gets_the_lease_in_each_region(db):
    def acquire(number):
        store = JobStore(db, lambda: f'region{number % 2}')
        return store.acquire('raced', f'lease{number}', MINUTE, lambda *_: True)

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        winners = [
            number for number, won in enumerate(pool.map(acquire, range(6))) if won
        ]
    assert sorted(number % 2 for number in winners) == [0, 1]

    store, lease = JobStore(db, lambda: f'region{winners[0] % 2}'), f'lease{winners[0]}'
    store.set_intervals({'raced': 5}, ['raced'])
    assert (store.renew('raced', lease, MINUTE), store.renew('raced', 'x', MINUTE)) == (
        True,
        False,
    )
    store.release('raced', lease, False, 'é' * 300)
    (run,), now = store.last_runs()
    assert (run.run_interval, run.summary) == (5, 'é' * 255)
    assert run.is_running_regularly(now)


def test_sources_are_replaced_read_in_pages_and_removed(db, monkeypatch):
    monkeypatch.setattr(sources, '_PAGE_SIZE', 2)
    store = sources.SourceStore(db)
    keys = [ResourceKey(project, 'paged', uuid) for project in 'ab' for uuid in 'xyz']
    for value in ('old', '😀'):
        with db.transaction() as connection:
            documents = {key: {'k': [value]} for key in keys}
            sources.record(sources.STRINGS, documents, times.now(), connection)
    store.remove(keys[:1])
    found = store.of_type(sources.STRINGS, 'paged')
    assert {key: found[key].document for key in found} == {
        key: {'k': ['😀']} for key in keys[1:]
    }
