"""What guards add to a delete, and what expiry and schedules cost with nothing due."""

import collections
import itertools
import time

from bench import jobs, timing
from bench.fleet import Fleet

DELETES, SERVERS = 100, 10_000


def run(cloud):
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
        for listing in ('with tags', 'plain'):
            jobs.time_job(cloud, name, SERVERS, listing)


def run_guards(cloud):
    """Both projects' deletes succeed, and they take turns."""
    plain, guarded = cloud.new_member(), cloud.new_member()
    policy = {'mode': 'enforce', 'guards': [{'match': {'env': 'prod'}}]}
    guarded.colleague('manager').tags.set_policy('keep', policy)
    # By user, noun and whether the time runs until the resource is gone.
    samples = collections.defaultdict(list)
    for _ in range(DELETES):
        for user, noun in itertools.product((plain, guarded), ('server', 'volume')):
            answered, gone = _delete_one(user, noun)
            samples[user, noun, 'answered'].append(answered)
            samples[user, noun, 'gone'].append(gone)
    timing.header('Delete', 'With guards', 'Beside', 'Its time', 'Ratio', 'Target')
    for noun, until in itertools.product(('server', 'volume'), ('answered', 'gone')):
        with_guards, without = (
            timing.Timing.of(samples[user, noun, until]) for user in (guarded, plain)
        )
        timing.ratio_row(
            f'A {noun}, until {until}',
            with_guards,
            'A project with no guard',
            without,
            1.1,
        )


def _delete_one(user, noun):
    """Return the ms until the request is answered, and until the resource is gone."""
    is_server = noun == 'server'
    api = user.compute if is_server else user.sdk.block_storage
    made = user.create_server({'env': 'dev'}) if is_server else user.create_volume()
    time.sleep(0.1)
    started = time.perf_counter()
    assert api.delete(f'/{noun}s/{made}').ok
    answered = time.perf_counter()
    while api.get(f'/{noun}s/{made}').ok:
        time.sleep(0.02)
    return 1000 * (answered - started), 1000 * (time.perf_counter() - started)
