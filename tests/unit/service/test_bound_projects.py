import types

import pytest

from nova_tags.service import bound_projects
from nova_tags.store import database
from nova_tags.store.policies import PolicyStore
from tests.support import clock as clocks

ENFORCED = {'mode': 'enforce', 'projects': ['bound'], 'keys': {'k': {}}}


@pytest.fixture
def clock():
    return types.SimpleNamespace(now=100)


@pytest.fixture
def worker(tag_database, clock, tmp_path):
    def start(db=tag_database):
        made = bound_projects.BoundProjects(
            lambda: PolicyStore(db), tmp_path / 'spool', lambda: clock.now
        )
        made.connect()
        return made

    return start


def put(db, owner, **fields):
    PolicyStore(db).change(owner, lambda held: held.update(p=ENFORCED | fields))


def rename_table(db, old='ec2_tags_policies', new='away'):
    with db.transaction() as connection:
        connection.exec_driver_sql(f'ALTER TABLE {old} RENAME TO {new}')


def bound(worker):
    return [each for each in ('bound', 'free') if worker.may_be_bound(each, 'instance')]


def test_the_copy_follows_other_workers_and_outlasts_an_outage(
    tag_database, worker, clock
):
    copy = worker()
    assert bound(copy) == []
    put(tag_database, 'bound')
    put(tag_database, 'free', projects=['free'], resource_types=['volume'])
    put(tag_database, None, projects=['*'], mode='audit')
    copy.refresh()
    rename_table(tag_database)
    for _ in range(2):
        copy.refresh()
        clock.now += 3600
        assert (bound(copy), copy.database_is_down) == (['bound'], True)

    rename_table(tag_database, 'away', 'ec2_tags_policies')
    put(tag_database, 'bound', mode='audit')
    put(tag_database, None, projects=['*'], except_projects=['bound'])
    copy.refresh()
    assert (bound(copy), copy.database_is_down) == (['free'], False)


def test_a_copy_that_was_not_read_in_time_frees_nobody(tag_database, worker, clock):
    copy = worker()
    clock.now += bound_projects.POLLING['Nova'].max_lag + 1
    assert bound(copy) == ['bound', 'free']
    rename_table(tag_database)
    copy.refresh()
    assert bound(copy) == ['bound', 'free']


def test_a_worker_with_no_copy_frees_nobody(tag_database, worker, tmp_path):
    rename_table(tag_database)
    unreachable = database.Database(f'sqlite:///{tmp_path}/absent/tags.db')
    assert bound(worker()) == bound(worker(unreachable)) == ['bound', 'free']


@pytest.fixture
def wall_clock(monkeypatch):
    return clocks.Clock(monkeypatch, '2027-03-01T12:00:00Z')


@pytest.fixture
def in_outage(tag_database, worker, wall_clock):
    """Return a worker that has seen an outage begin."""
    put(tag_database, 'bound', guards=[{'match': {'env': 'prod'}}])
    running = worker()
    rename_table(tag_database)
    running.refresh()
    return running


def test_a_worker_that_starts_in_an_outage_takes_over_the_hosts_copy(
    tag_database, worker, in_outage, wall_clock
):
    for _ in range(3):
        wall_clock.advance(minutes=4)
        restarted = worker()
        assert bound(restarted) == ['bound']
        assert list(map(restarted.may_be_guarded, ['bound', 'free'])) == [True, False]
        restarted.refresh()

    rename_table(tag_database, 'away', 'ec2_tags_policies')
    put(tag_database, 'bound', mode='audit')
    put(tag_database, 'free', projects=['free'])
    restarted.refresh()
    assert bound(restarted) == ['free']


def test_a_saved_copy_that_nobody_has_renewed_frees_nobody(
    worker, in_outage, wall_clock
):
    wall_clock.advance(minutes=6)
    restarted = worker()
    assert bound(restarted) == ['bound', 'free']
    in_outage.refresh()
    restarted.refresh()
    assert bound(restarted) == ['bound']


@pytest.mark.parametrize('is_restarted', [False, True])
def test_the_copy_of_an_outage_that_has_ended_frees_nobody(
    tag_database, worker, in_outage, is_restarted
):
    rename_table(tag_database, 'away', 'ec2_tags_policies')
    (worker() if is_restarted else in_outage).refresh()
    put(tag_database, 'free', projects=['free'])
    rename_table(tag_database)
    assert bound(worker()) == ['bound', 'free']


def test_a_damaged_copy_frees_nobody(worker, in_outage, tmp_path):
    (tmp_path / 'spool' / 'policies' / 'nova.json').write_text('{')
    assert bound(worker()) == ['bound', 'free']


def test_a_worker_needs_no_spool_directory(tag_database, worker, tmp_path):
    (tmp_path / 'spool').write_text('a file')
    put(tag_database, 'bound')
    copy = worker()
    rename_table(tag_database)
    copy.refresh()
    assert bound(copy) == ['bound']


@pytest.mark.parametrize('revision', [None, '0002'])
def test_without_a_table_of_policies_nobody_is_bound(worker, tmp_path, revision):
    db = database.Database(f'sqlite:///{tmp_path}/new.db')
    if revision:
        db.migrate(revision)
    assert bound(worker(db)) == []
