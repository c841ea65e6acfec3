"""Expiry and schedules, against the real services."""

import concurrent.futures
import datetime
import time

from nova_tags.model import times
from tests.support import clones, stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot


def set_policy(user, **rules):
    user.colleague('manager').tags.set_policy('life', {'mode': 'enforce', **rules})


def test_a_server_expires_under_two_agents(cloud, sandbox, project):
    tags = {'env': 'sandbox'}
    volume = project.create_volume()
    server, locked = (
        project.create_server_on(volume, ec2_tags=tags),
        project.create_server(tags),
    )
    project.sdk.compute.lock_server(locked)
    in_old_stack = Stack(project, hot({'old': stacks.server(ec2_tags=tags)}))['old']
    with clones.nova_database(sandbox, 'api') as database:
        database.execute(
            "DELETE FROM ec2_tags WHERE resource_id = ? AND tag_key LIKE 'aws:%'",
            [in_old_stack],
        )
    set_policy(
        project, expiry=[{'match': tags, 'after': '2s', 'notice': '2s', 'grace': '2s'}]
    )

    def run_two_agents():
        with concurrent.futures.ThreadPoolExecutor() as pool:
            list(pool.map(cloud.run_jobs, ['expire', 'expire']))
        time.sleep(2)
        return not project.server(server)

    wait_for(run_two_agents, timeout=240)
    steps = list(project.tags.lifecycle.taken())[::-1]
    assert [(step['resource_id'], step['step'], step['outcome']) for step in steps] == [
        (server, name, 'done') for name in ('notice', 'stop', 'delete')
    ]
    assert volume in steps[-1]['detail']
    assert project.sdk.block_storage.get_volume(volume)
    assert project.server_actions(locked) == ['lock']
    assert project.server_actions(in_old_stack) == []
    assert (
        project.tags.lifecycle.renew(locked)
        == project.tags.get('instance', locked)['expires']
    )


def test_servers_are_stopped_or_shelved_and_started_again(cloud, project):
    def follow(first_hour, last_hour):
        start, end = (
            times.now() + datetime.timedelta(hours=hours)
            for hours in (first_hour, last_hour)
        )
        running = f'{start:%H:%M}-{end:%H:%M}'
        set_policy(
            project,
            schedules=[
                {'match': {'night': action}, 'running': running, 'action': action}
                for action in ('stop', 'shelve')
            ],
        )
        cloud.run_jobs('schedule')

    stopped, by_hand = (project.create_server({'night': 'stop'}) for _ in range(2))
    shelved = project.create_server({'night': 'shelve'})
    project.sdk.compute.stop_server(by_hand)
    project.wait_for_server(by_hand, 'SHUTOFF')
    follow(2, 3)
    project.wait_for_server(stopped, 'SHUTOFF')
    project.wait_for_server(shelved, 'SHELVED_OFFLOADED')
    follow(-1, 1)
    for server in (stopped, shelved):
        project.wait_for_server(server)
    assert project.server_actions(stopped) == ['stop', 'start']
    assert project.server_actions(by_hand) == ['stop']
