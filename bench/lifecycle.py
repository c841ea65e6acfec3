"""What guards add to a delete, and what expiry and schedules cost with nothing due."""

import time

from bench import jobs, timing
from bench.fleet import Fleet
from tests.support.cloud import wait_for

DELETES, SERVERS = 40, 10_000


def run(cloud):
    _guards(cloud)
    fleet = Fleet(cloud)
    fleet.grow_to(SERVERS)
    policy = {
        'mode': 'enforce',
        'expiry': [{'match': {'env': 'prod'}, 'after': '90d'}],
        'schedules': [{'match': {'env': 'prod'}, 'running': '00:00-24:00'}],
    }
    fleet.user.colleague('manager').tags.set_policy('life', policy)
    timing.header('Job', 'Run', 'Its listings', 'Ratio', 'Target', 'First run')
    for name in ('expire', 'schedule'):
        jobs.time_job(cloud, name, SERVERS)


def _guards(cloud):
    """Both projects' deletes succeed, and they take turns."""
    plain, guarded = cloud.new_member(), cloud.new_member()
    policy = {'mode': 'enforce', 'guards': [{'match': {'env': 'prod'}}]}
    guarded.colleague('manager').tags.set_policy('keep', policy)
    samples = {
        (user, noun): [] for user in (plain, guarded) for noun in ('server', 'volume')
    }
    for _ in range(DELETES):
        for user, noun in samples:
            is_server = noun == 'server'
            api = user.compute if is_server else user.sdk.block_storage
            made = (
                user.create_server({'env': 'dev'})
                if is_server
                else user.create_volume()
            )
            time.sleep(0.1)
            started = time.perf_counter()
            assert api.delete(f'/{noun}s/{made}').ok
            samples[user, noun].append(1000 * (time.perf_counter() - started))
            wait_for(lambda api=api, path=f'/{noun}s/{made}': not api.get(path).ok)
    timing.header('Delete', 'With guards', 'Beside', 'Its time', 'Ratio', 'Target')
    for noun in ('server', 'volume'):
        with_guards, without = (
            timing.Timing.of(samples[user, noun]) for user in (guarded, plain)
        )
        timing.ratio_row(
            f'A {noun}', with_guards, 'A project with no guard', without, 1.1
        )
