"""Leases, records of runs, and what is said of a job that does not run."""

import contextlib
import datetime
import threading
import time

import pytest

from nova_tags import client, jobs
from nova_tags import conf as options
from nova_tags.jobs import agent, base
from nova_tags.model import errors, times
from tests.support import in_process
from tests.support.cloud import wait_for


@pytest.fixture
def cloud(tmp_path):
    """One for each test, as the jobs' records are the whole cloud's."""
    with in_process.running(tmp_path) as running:
        yield running


@pytest.fixture
def declare(monkeypatch):
    def add(run):
        monkeypatch.setitem(jobs.JOBS, 'test', base.Job('test', '', run, interval=1))

    return add


def last_run(cloud, name):
    return {job['name']: job for job in cloud.admin.tags.jobs()['jobs']}.get(name)


@contextlib.contextmanager
def daemons(cloud, count):
    agents = [agent.Agent(cloud.tag_service, ['test'], False) for _ in range(count)]
    threads = [threading.Thread(target=each.run_for_ever) for each in agents]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        for each, thread in zip(agents, threads, strict=True):
            each.stopping.set()
            thread.join()


def test_several_agents_repeat_a_job_but_never_run_it_at_once(cloud, declare):
    events = []

    def run(_):
        events.append('start')
        time.sleep(0.2)
        events.append('end')

    declare(run)
    with daemons(cloud, 3):
        wait_for(lambda: len(events) >= 4)
    assert events == ['start', 'end'] * (len(events) // 2)


def test_a_run_leaves_a_record_and_a_dry_run_none(cloud, project, declare):
    declare(lambda run: run.report('Did it.'))
    cloud.run_jobs('test', dry_run=True)
    assert last_run(cloud, 'test') is None
    cloud.run_jobs('test')
    record = last_run(cloud, 'test')
    assert (record['summary'], record['has_failed'], record['is_overdue']) == (
        'Did it.',
        False,
        False,
    )
    with pytest.raises(client.Refused):
        project.tags.jobs()


def test_a_job_that_fails_stops_no_other_and_becomes_overdue(
    cloud, declare, monkeypatch
):
    declare(lambda run: None)
    cloud.run_jobs('test')
    declare(lambda run: 1 / 0)
    cloud.run_jobs(succeeds=False)
    assert last_run(cloud, 'adopt')['succeeded_at']
    assert [
        last_run(cloud, 'test')[field] for field in ('has_failed', 'is_overdue')
    ] == [True, False]
    later = times.now() + datetime.timedelta(hours=2)
    monkeypatch.setattr(times, 'now', lambda: later)
    assert [last_run(cloud, name)['is_overdue'] for name in ('test', 'purge')] == [
        True,
        False,
    ]

    cloud.tag_service.conf.set_override('jobs', ['adopt'], options.GROUP)
    cloud.run_jobs()
    assert not last_run(cloud, 'test')['is_overdue']


def test_the_lease_of_a_killed_agent_ends(cloud, monkeypatch):
    def acquire():
        return cloud.tag_service.job_runs.acquire('test', lambda *_: True)

    killed = acquire()
    assert acquire() is None
    later, seconds = times.now() + datetime.timedelta(seconds=61), time.monotonic() + 61
    monkeypatch.setattr(times, 'now', lambda: later)
    assert acquire()
    # Had it only been frozen, it would neither write nor end the other's lease.
    monkeypatch.setattr(time, 'monotonic', lambda: seconds)
    with pytest.raises(errors.TagError, match='lease'), killed.held():
        killed.require()
    assert acquire() is None


def test_an_unknown_job_is_refused(cloud):
    with pytest.raises(errors.InvalidInput, match="no job 'trim-history'"):
        cloud.run_jobs('trim-history')


def test_setting_a_policy_says_what_it_cannot_enforce(cloud):
    def gaps(mode='enforce', **fields):
        policy = {'mode': mode, 'keys': {'team': {'inherit': True}}, **fields}
        return ' '.join(cloud.admin.tags.set_policy('p', policy)[1])

    said = gaps()
    for words in (
        'only reported: network, subnet',
        'filter in Cinder is not running',
        "'adopt'",
        "'inherit'",
    ):
        assert words in said
    assert gaps('audit') == ''
    cloud.run_jobs()
    assert cloud.service.compute.get('/os-ec2-bound-projects').ok
    assert gaps(resource_types=['instance', 'volume']) == ''
    assert gaps(resource_types=['image']).endswith('only reported: image.')
