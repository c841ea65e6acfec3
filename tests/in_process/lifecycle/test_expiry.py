"""The job "expire", and renewing."""

import datetime
import types

import pytest

from nova_tags import client
from nova_tags.jobs import base
from nova_tags.model import protocol
from tests.in_process.commands.support import table, tag
from tests.in_process.lifecycle.killing import run_and_kill

RULE = {'match': {'env': 'sand*'}, 'after': '14d', 'notice': '3d', 'grace': '7d'}
SANDBOX = {'env': 'sandbox'}
WITH_MAIL = pytest.mark.usefixtures('mail_settings')


@pytest.fixture
def settings(request, settings, mailbox):
    if 'mail_settings' in request.fixturenames:
        return settings | {'smtp_host': '127.0.0.1', 'smtp_port': mailbox.port}
    return settings | {'max_expiry_deletions': 2}


@pytest.fixture
def mail_settings():
    """Has ``settings`` name the relay."""


def run_daily(cloud, clock, days):
    for _ in range(days):
        cloud.run_jobs('expire')
        clock.advance(days=1)


def taken(user):
    """Return each step that was taken, after the day of March on which it was."""
    steps = [step for step in user.tags.lifecycle.taken() if step['outcome'] == 'done']
    return [(int(step['taken_at'][8:10]), step['step']) for step in reversed(steps)]


def coming(user, draft=None):
    return [
        (int(step['due_at'][8:10]), step['step'])
        for step in user.tags.lifecycle.coming(draft).steps
    ]


@WITH_MAIL
def test_the_steps_come_as_they_were_announced(
    cloud, clock, project, stranger, enforce, mailbox
):
    server, other = (
        project.create_server(SANDBOX, 'lab'),
        stranger.create_server(SANDBOX),
    )
    steps = [(12, 'notice'), (15, 'stop'), (22, 'delete')]
    assert coming(project, {'expiry': [RULE]}) == steps
    enforce(expiry=[RULE], mode='audit')
    cloud.run_jobs('expire')
    assert coming(project) == steps
    assert project.tags.get('instance', server) == SANDBOX
    enforce(expiry=[RULE])
    assert 'would expire at' in cloud.run_jobs('expire', dry_run=True)
    with mailbox.running():
        run_daily(cloud, clock, 1)
        assert project.tags.get('instance', server)['expires'] == '2027-03-15T12:00:00Z'
        run_daily(cloud, clock, 24)
    assert taken(project) == steps
    assert cloud.servers.calls == {server: ['os-stop', 'delete']}
    assert mailbox.subjects(project.email) == [
        "The server 'lab' expires at 2027-03-15 12:00 UTC"
    ]
    assert {row['Policy'] for row in table(project, 'lifecycle', '--history')} == {'p'}
    assert (taken(stranger), stranger.tags.get('instance', other)) == ([], SANDBOX)


@WITH_MAIL
def test_notice_counts_from_when_it_was_given(cloud, clock, project, enforce, mailbox):
    old = project.create_server(SANDBOX)
    cloud.servers.change(old, created_at=clock.now - datetime.timedelta(days=400))
    enforce(expiry=[RULE])
    cloud.run_jobs('expire', succeeds=False)
    clock.advance(days=10)
    assert 'mail relay is not available' in cloud.run_jobs('expire', succeeds=False)
    with mailbox.running():
        run_daily(cloud, clock, 12)
    assert taken(project) == [(11, 'notice'), (14, 'stop'), (21, 'delete')]


def test_renewing_calls_off_the_remaining_steps(cloud, clock, project, enforce):
    server = project.create_server(SANDBOX, 'lab')
    assert 'No enforced tag policy' in tag(project, 'renew', 'lab', status=1).stderr
    enforce(expiry=[RULE])
    run_daily(cloud, clock, 16)
    assert table(project, 'renew', 'lab') == {'expires': '2027-03-31T12:00:00Z'}
    run_daily(cloud, clock, 10)
    assert cloud.servers.calls[server] == ['os-stop']
    assert coming(project) == [(28, 'notice'), (31, 'stop'), (7, 'delete')]
    for date in ('2028-01-01', 'never'):
        with pytest.raises(client.Refused, match='no later than 2027-04-10'):
            project.tags.update('instance', server, {'expires': date})


def test_a_date_from_before_the_policy_is_brought_in(cloud, project, enforce):
    server = project.create_server(SANDBOX | {'expires': '2099-01-01'})
    enforce(expiry=[RULE], keys={'expires': {'protected': True}})
    cloud.run_jobs('expire')
    assert project.tags.get('instance', server)['expires'] == '2027-03-15T12:00:00Z'


def test_a_running_server_is_never_deleted(cloud, clock, project, enforce):
    server = project.create_server(SANDBOX)
    enforce(expiry=[RULE])
    run_daily(cloud, clock, 21)
    cloud.servers.act_as(project.user_id, server, 'os-start')
    run_daily(cloud, clock, 9)
    assert taken(project)[1:] == [(15, 'stop'), (22, 'stop'), (29, 'delete')]


@pytest.mark.parametrize('task_state', ['deleting', 'soft-deleting'])
def test_a_server_gets_no_new_notice_while_nova_deletes_it(
    cloud, clock, project, enforce, task_state
):
    server = project.create_server(SANDBOX)
    cloud.servers.slow_to_delete[server] = task_state
    enforce(expiry=[RULE])
    run_daily(cloud, clock, 23)
    assert 'Nova is deleting it' in cloud.run_jobs('expire')
    assert taken(project) == [(12, 'notice'), (15, 'stop'), (22, 'delete')]
    assert coming(project) == []

    # The deletion has failed, or the server was restored.
    cloud.servers.change(server, task_state=None)
    cloud.run_jobs('expire')
    assert taken(project)[3:] == [(24, 'notice')]
    assert cloud.servers.calls[server] == ['os-stop', 'delete']


def test_what_is_spared_is_reported_and_later_gets_a_new_notice(
    cloud, clock, project, enforce
):
    locked, in_stack, with_disk = (project.create_server(SANDBOX) for _ in range(3))
    project.create_server(SANDBOX | {'keep': 'yes'})
    project.with_service_token().update('instance', in_stack, {protocol.STACK_ID: 'a'})
    disk = project.create('volume', {'keep': 'yes'})
    cloud.servers.devices.append(
        types.SimpleNamespace(
            instance_uuid=with_disk,
            volume_id=disk,
            boot_index=0,
            delete_on_termination=True,
        )
    )
    enforce(
        expiry=[RULE], guards=[{'match': {'keep': 'yes'}, 'allow_roles': ['admin']}]
    )
    run_daily(cloud, clock, 12)
    cloud.servers.change(locked, is_locked=True)
    run_daily(cloud, clock, 10)
    report = cloud.run_jobs('expire')
    assert (report.count("'p' guards it"), report.count('it is locked')) == (2, 1)
    assert 'it belongs to a stack' in {
        row['Spared'] for row in table(project, 'lifecycle')
    }
    assert (cloud.servers.calls, coming(project)) == ({}, [])
    cloud.servers.change(locked, is_locked=False)
    run_daily(cloud, clock, 4)
    assert taken(project) == [(12, 'notice'), (23, 'notice'), (26, 'stop')]


def test_a_grace_that_is_added_needs_a_new_notice(cloud, clock, project, enforce):
    project.create_server(SANDBOX)
    enforce(expiry=[RULE | {'grace': None}])
    run_daily(cloud, clock, 25)
    enforce(expiry=[RULE | {'grace': '1d'}])
    run_daily(cloud, clock, 5)
    assert taken(project)[2:] == [(26, 'notice'), (29, 'stop'), (30, 'delete')]


def test_too_many_deletions_stop_the_run(cloud, clock, project, enforce):
    servers = [project.create_server(SANDBOX) for _ in range(3)]
    enforce(expiry=[RULE])
    run_daily(cloud, clock, 21)
    assert 'None is deleted' in cloud.run_jobs('expire', succeeds=False)
    assert all(cloud.servers.calls[server] == ['os-stop'] for server in servers)


@pytest.mark.parametrize('settings', [{}])
def test_the_jobs_are_off_until_they_are_listed(cloud, enforce):
    assert "has not run the job 'expire'" in ' '.join(enforce(expiry=[RULE]))
    assert 'expire:' not in cloud.run_jobs()
    cloud.run_jobs('expire', 'schedule', dry_run=True)
    for name in ('expire', 'schedule'):
        with pytest.raises(base.JobFailed, match='is off until'):
            cloud.run_jobs(name)


@WITH_MAIL
@pytest.mark.parametrize('at_write', range(6))
def test_a_kill_at_any_write_skips_no_notice_and_repeats_no_act(
    cloud, clock, project, enforce, mailbox, monkeypatch, at_write
):
    server = project.create_server(SANDBOX)
    enforce(expiry=[RULE])
    days = {}
    with mailbox.running():
        for day in (1, 12, 14, 15, 21, 22):
            clock.now = clock.now.replace(day=day)
            run_and_kill(cloud, monkeypatch, 'expire', at_write)
            cloud.run_jobs('expire')
            for event in [
                *cloud.servers.calls[server],
                *('mail' for _ in mailbox.mails),
            ]:
                days.setdefault(event, day)
    assert days == {'mail': 12, 'os-stop': 15, 'delete': 22}
    assert cloud.servers.calls[server] == ['os-stop', 'delete']
    assert len({mail['Message-ID'] for mail in mailbox.mails}) == 1
    assert {step['step'] for step in project.tags.lifecycle.taken()} == {
        'notice',
        'stop',
        'delete',
    }
