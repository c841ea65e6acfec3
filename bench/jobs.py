"""The filter in Cinder, and the jobs beside the listings that they need."""

import re
import statistics
import subprocess
import sys
import timeit

from bench import timing
from bench.fleet import Fleet
from tests.support import clones

SIZES = (1000, 10_000)
# In a process of its own, as the agent is. It prints seconds: the job, its listings.
_TIME_A_JOB = """
import sys, time, warnings, webob
warnings.simplefilter('ignore')
from nova_tags.service import wiring
service = wiring.for_command([sys.argv[1]], [])
from nova_tags.api.native import wire
from nova_tags.jobs import agent
from nova_tags.model import patterns, resource_types
from nova_tags.providers import registry

def listings():
    admin = service.authentication.as_admin('bench')
    if sys.argv[2] in ('expire', 'schedule'):
        admin.context.roles, admin.context.project_id = ['admin'], 'any'
        if sys.argv[3] == 'with tags':
            identity = wire.identity(webob.Request.blank('/?resource_type=instance'))
            return list(service.inventory.all_resources(admin, identity, []))
        return list(registry.BY_TYPE['instance'].list_all_projects(admin, ''))
    is_adopt = sys.argv[2] == 'adopt'
    for name in resource_types.TYPES if is_adopt else resource_types.children():
        list(registry.BY_TYPE[name].list_with_strings(admin, patterns.AnyOf([])))

def job():
    assert agent.Agent(service, [sys.argv[2]], False).run_once(str)

listings()
for work in [job, listings] * 8:
    started = time.monotonic()
    work()
    print('seconds', time.monotonic() - started)
"""


def run(cloud):
    _filter(cloud)
    fleet = Fleet(cloud)
    policy = {'mode': 'enforce', 'keys': {'env': {'inherit': True}}}
    fleet.user.colleague('manager').tags.set_policy('inherit', policy)
    volume = fleet.user.create_volume()
    snapshot = fleet.user.create_snapshot(volume)
    fleet.user.tags.update('volume', volume, {'env': 'prod'})
    timing.header('Job', 'Run', 'Its listings', 'Ratio', 'Target', 'First run')
    copied = 0
    for size in SIZES:
        # Half are servers with a string tag, and half are snapshots that inherit.
        fleet.grow_to(size // 2)
        clones.snapshots(cloud.sandbox, snapshot, size // 2 - copied)
        copied = size // 2
        with clones.nova_database(cloud.sandbox, 'main') as database:
            strings = [(server, 'team=blue') for server in fleet.servers]
            database.executemany('INSERT OR IGNORE INTO tags VALUES (?, ?)', strings)
        for name in ('adopt', 'inherit'):
            time_job(cloud, name, size)
        assert fleet.user.tags.summary(key='team') == {'team': {'blue': size // 2}}
        assert fleet.user.tags.summary('snapshot')['env']['prod'] >= size // 2


def time_job(cloud, name, size, listing='plain'):
    command = [
        sys.executable,
        '-c',
        _TIME_A_JOB,
        cloud.sandbox.config_file('nova'),
        name,
        listing,
    ]
    printed = subprocess.run(
        command, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    first, *seconds = map(float, re.findall(r'^seconds (\S+)', printed, re.M))
    listings, later = statistics.median(seconds[::2]), statistics.median(seconds[1::2])
    timing.row(
        f'`{name}` at {size:,} resources, listed {listing}',
        f'{later:.2f} s',
        f'{listings:.2f} s',
        f'{later / listings:.2f}',
        1.5,
        f'{first:.2f} s',
    )


def _filter(cloud):
    from nova_tags import conf as options
    from nova_tags.cinder_filter import middleware

    conf = options.outside_nova()
    conf([], default_config_files=[str(cloud.sandbox.config_file('cinder'))])
    passing = middleware.TagFilter(conf, lambda environ, start_response: [])
    # The dearest request to pass on is one whose path has to be matched.
    environ = {'REQUEST_METHOD': 'POST', 'PATH_INFO': f'/volumes/{"a" * 36}/action'}
    passing(environ, None)
    own_ms = timeit.timeit(lambda: passing(environ, None), number=10_000) / 10
    user = cloud.new_member()
    path = f'/volumes/{user.create_volume()}'
    whole_ms = 1000 * statistics.median(
        timeit.repeat(lambda: user.sdk.block_storage.get(path), number=1, repeat=100)
    )
    timing.header('Filter', 'Its time', '`GET /volumes/{id}`', 'Ratio', 'Target')
    ratio = f'{own_ms / whole_ms:.4f}'
    timing.row(
        'In Cinder, passing a request on',
        f'{own_ms:.4f}',
        f'{whole_ms:.1f}',
        ratio,
        0.02,
    )
