"""The job "schedule"."""

import pytest

from tests.in_process.lifecycle.killing import run_and_kill

RULE = {'match': {'env': 'dev'}, 'running': 'Mon-Fri 07:00-19:00'}
DEV = {'env': 'dev'}


@pytest.fixture
def run_at(cloud, clock):
    def run(day, hour, **options):
        clock.now = clock.now.replace(day=day, hour=hour)
        return cloud.run_jobs('schedule', **options)

    return run


@pytest.mark.parametrize(
    ('action', 'calls'),
    [('stop', ['os-stop', 'os-start']), ('shelve', ['shelve', 'unshelve'])],
)
def test_it_acts_once_for_each_change_and_makes_up_missed_runs(
    cloud, project, enforce, run_at, action, calls
):
    server = project.create_server(DEV)
    project.create_server({'env': 'prod'})
    enforce(schedules=[RULE | {'action': action}])
    steps = project.tags.lifecycle.coming().steps
    assert [(step['step'], step['due_at'][8:16]) for step in steps] == [
        ('stop', '01T19:00'),
        ('start', '02T07:00'),
    ]
    run_at(1, 18)
    assert 'Would take 1 steps' in run_at(1, 22, dry_run=True)
    for moment in [(1, 23), (2, 1), (2, 11), (2, 12), (2, 13)]:
        run_at(*moment)
    assert cloud.servers.calls == {server: calls}
    assert [step['step'] for step in project.tags.lifecycle.taken()] == [
        'start',
        'stop',
    ]


def test_a_manual_start_lasts_until_the_next_change(cloud, project, enforce, run_at):
    server = project.create_server(DEV)
    enforce(schedules=[RULE])
    run_at(1, 20)
    cloud.servers.act_as(project.user_id, server, 'os-start')
    run_at(1, 21)
    assert cloud.servers.calls[server] == ['os-stop']
    # The agent has missed the whole of the next day's hours.
    run_at(2, 20)
    assert cloud.servers.calls[server] == ['os-stop', 'os-stop']


def test_what_a_person_stopped_stays_stopped(cloud, project, enforce, run_at):
    early, at_night = project.create_server(DEV), project.create_server(DEV)
    enforce(schedules=[RULE])
    cloud.servers.act_as(project.user_id, early, 'os-stop')
    run_at(1, 20)
    for action in ('os-start', 'os-stop'):
        cloud.servers.act_as(project.user_id, at_night, action)
    for moment in [(2, 8), (2, 20), (3, 8)]:
        run_at(*moment)
    assert cloud.servers.calls == {at_night: ['os-stop']}


def test_one_server_holds_up_no_other(cloud, project, enforce, run_at):
    broken, locked, busy, plain = (project.create_server(DEV) for _ in range(4))
    project.create_server(DEV | {'keep': 'yes'})
    enforce(schedules=[RULE], guards=[{'match': {'keep': 'yes'}, 'deny': ['stop']}])
    cloud.servers.broken.add(broken)
    cloud.servers.change(locked, is_locked=True)
    cloud.servers.change(busy, task_state='migrating')
    assert 'Spared 3 servers; 1 failed' in run_at(1, 20, succeeds=False)
    assert list(cloud.servers.calls) == [plain]
    cloud.servers.broken.clear()
    cloud.servers.change(busy, task_state=None)
    run_at(1, 21)
    assert set(cloud.servers.calls) == {plain, broken, busy}


def test_an_expired_server_is_not_started(cloud, project, enforce, run_at):
    server = project.create_server(DEV)
    enforce(schedules=[RULE], expiry=[{'match': DEV, 'after': '10h'}])
    cloud.run_jobs('expire')
    run_at(1, 23)
    cloud.run_jobs('expire')
    assert 'it has expired' in run_at(2, 8)
    assert cloud.servers.calls[server] == ['os-stop']


@pytest.mark.parametrize('at_write', range(4))
def test_a_kill_at_any_write_repeats_no_act(
    cloud, clock, project, enforce, run_at, monkeypatch, at_write
):
    server = project.create_server(DEV)
    enforce(schedules=[RULE])
    for day, hour in [(1, 20), (2, 8), (2, 20)]:
        clock.now = clock.now.replace(day=day, hour=hour)
        run_and_kill(cloud, monkeypatch, 'schedule', at_write)
        run_at(day, hour)
    assert cloud.servers.calls[server] == ['os-stop', 'os-start', 'os-stop']
