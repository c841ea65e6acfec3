"""What policies, compliance, the history and usage cost."""

import datetime
import itertools
import time

from bench import timing
from bench.fleet import Fleet
from nova_tags.model import times
from tests.support import servers

POLICIES, NEW_SERVERS = 20, 30
_values = map('v{}'.format, itertools.count())


def run(cloud):
    small, large = Fleet(cloud), Fleet(cloud)
    timing.header('What', 'Time', 'Beside', 'Its time', 'Ratio', 'Target')
    _policies(small, large)
    _recording(large)
    small.grow_to(1000)
    large.grow_to(10_000)
    large.settle()
    _compliance(small, large)
    _allowed_values(small)
    _usage(large)
    _searching(large)


def _write(fleet, url='', query=''):
    fleet.user.compute.patch(
        f'{url}/os-ec2-tags/instance/{fleet.real}{query}',
        json={'tags': {'key0': next(_values)}},
        raise_exc=True,
    )


def _policies(ruled, free):
    keys = {
        'env': {'required': True, 'values': ['prod', 'dev*']},
        'key0': {'values': ['a', 'b', 'v*']},
    }
    manager = ruled.user.colleague('manager')
    for number in range(POLICIES):
        own = {f'other{number}': {'protected': True}}
        manager.tags.set_policy(f'p{number}', {'mode': 'enforce', 'keys': keys | own})
    name = f'with {POLICIES} policies'
    timing.compare(
        f'A write {name}', lambda: _write(ruled), 'None', lambda: _write(free), 1.1
    )
    samples = {ruled: [], free: []}
    for fleet in [ruled, free, free, ruled] * (NEW_SERVERS // 2):
        started = time.perf_counter()
        answer = fleet.user.post_server(ec2_tags={'env': 'prod', 'key0': 'v'})
        samples[fleet].append(1000 * (time.perf_counter() - started))
        fleet.user.wait_for_server(answer.json()['server']['id'])
    ours, other = map(timing.Timing.of, samples.values())
    timing.ratio_row(f'`POST /servers` {name}', ours, 'None', other, 1.1)


def _recording(fleet):
    sandbox = fleet.cloud.sandbox
    with servers.own_nova(sandbox, 'forgetful_nova', sandbox.root, 'bench') as url:
        timing.compare(
            'A write with its history',
            lambda: _write(fleet, f'{url}/v2.1'),
            'Without',
            lambda: _write(fleet, f'{url}/v2.1', '?forget'),
            1.15,
        )


def _compliance(small, large):
    for key, what in [('absent', '100 violations'), ('env', 'none in 1,000 servers')]:
        draft = {'resource_types': ['instance'], 'keys': {key: {'required': True}}}

        def page(fleet, draft=draft):
            return lambda: fleet.user.compute.post(
                '/os-ec2-tags/compliance?limit=100',
                json={'policy': draft},
                raise_exc=True,
            )

        name = f'A page of compliance, {what}, at 10,000 servers'
        timing.compare(name, page(large), 'At 1,000', page(small), 1)


def _allowed_values(fleet):
    """Every server has another value, so each violation names the nearest one."""

    def page(count):
        allowed = [f'CC-{number:05}-dept' for number in range(count)]
        draft = {'resource_types': ['instance'], 'keys': {'env': {'values': allowed}}}

        def call():
            answer = fleet.user.compute.post(
                '/os-ec2-tags/compliance?limit=100',
                json={'policy': draft},
                raise_exc=True,
            )
            assert len(answer.json()['violations']) == 100

        return call

    name = 'A page of compliance against 1,000 allowed values'
    timing.compare(name, page(1000), 'Against 10', page(10), 1.5)


def _usage(fleet):
    user, end = fleet.user, times.now()
    start = end - datetime.timedelta(days=30)

    def ours():
        rows = user.tags.usage('group', start, end).rows
        return sum(each.instance_hours for each in rows)

    def novas():
        period = f'start={start:%FT%T.%f}&end={end:%FT%T.%f}'
        links, hours = (
            [{'href': f'/os-simple-tenant-usage/{user.project_id}?{period}'}],
            0,
        )
        while links:
            page = user.compute.get(links[0]['href'], microversion='2.40').json()
            hours += page['tenant_usage'].get('total_hours', 0)
            links = page.get('tenant_usage_links')
        return hours

    assert abs(ours() - novas()) < 1.01 * len(fleet.servers) / 3600
    timing.compare("A month's usage of 10,000 servers", ours, "Nova's report", novas, 1)


def _searching(fleet):
    def relative_to_the_control():
        fleet.settle()
        flavor = f'/flavors/{fleet.cloud.flavor}'
        found = timing.measure(
            history=lambda: list(fleet.user.tags.history(server)),
            control=lambda: fleet.user.compute.get(flavor),
        )
        return found['history'], found['control']

    server = fleet.servers[7]
    for _ in range(10):
        fleet.user.tags.update('instance', server, {'key0': next(_values)})
    fleet.add_history(10_000)
    few, control = relative_to_the_control()
    fleet.add_history(990_000)
    many, later = relative_to_the_control()
    timing.ratio_row(
        "One resource's history in 1,000,000 rows", many, 'In 10,000', few, 1
    )
    timing.ratio_row('Control: `GET /flavors/ID`, then', later, 'Before', control, '')
