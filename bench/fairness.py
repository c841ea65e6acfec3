"""What a project's size costs it, and what its load costs its neighbour."""

import contextlib
import itertools
import threading
import time
from concurrent import futures

import requests

from bench import timing
from bench.against_peers import Endpoint
from bench.fleet import Fleet
from nova_tags.sandbox import processes
from tests.support import clones
from tests.support.cloud import aws_filters, aws_tags, ec2_id

CLIENTS, SECONDS = 4, 20
# Servers, and as many volumes as ports. Ten of each have tags.
SMALL, LARGE = (200, 50), (2000, 500)


def run(cloud):
    small, large = _Project(cloud, *SMALL), _Project(cloud, *LARGE)
    large.fleet.settle()
    for role in ('member', 'admin'):
        timing.header(
            f'Call, as {role}', 'Ten times', 'Beside', 'Its time', 'Ratio', 'Target'
        )
        beside = small.calls(role)
        for name, call in large.calls(role).items():
            timing.compare(name, call, 'The small one', beside[name], 1.5)
    _neighbour(large.fleet)


class _Project:
    def __init__(self, cloud, servers, others):
        self.fleet = Fleet(cloud)
        self.user = user = self.fleet.user
        # The copies of this one share its address; the fleet's own has another.
        clones.clone(cloud.sandbox, user.create_server(networked=True), servers - 2)
        self.volumes = clones.volumes(cloud.sandbox, user.create_volume(), others)
        self.ports = [p for _ in range(others // 50) for p in user.create_ports(50)]
        tagged = [('volume', each) for each in self.volumes[:10]]
        tagged += [('network-interface', each) for each in self.ports[:10]]
        user.tags.change(tagged, {'k': 'v'})

    def calls(self, role):
        user = self.user.colleague(role)
        ec2, values = user.ec2, map(str, itertools.count())
        server = user.server(self.fleet.real)
        (address,) = next(iter(server['addresses'].values()))

        def tagging(uuid, kind):
            return lambda: ec2.create_tags(
                Resources=[ec2_id(uuid, kind)], Tags=aws_tags({'n': next(values)})
            )

        return {
            '`summary`': lambda: user.tags.summary(key='k'),
            'CreateTags, one `eni-` id': tagging(self.ports[0], 'network-interface'),
            'CreateTags, one `vol-` id': tagging(self.volumes[0], 'volume'),
            'DescribeInstances by private address': lambda: ec2.describe_instances(
                Filters=aws_filters({'private-ip-address': address['addr']})
            ),
            'DescribeTags of ten volumes': lambda: ec2.describe_tags(
                Filters=aws_filters({'resource-type': 'volume'})
            ),
            '`resources?name=`': lambda: list(user.tags.resources(name=server['name'])),
            'A page of five volumes': lambda: ec2.describe_volumes(MaxResults=5),
        }


def _neighbour(fleet):
    sandbox, neighbour = fleet.cloud.sandbox, fleet.cloud.new_member()
    neighbour.create_server()
    nova, done = processes.find(sandbox, 'nova'), threading.Event()

    def plain(seconds):
        samples, until = [], time.monotonic() + seconds
        while (started := time.monotonic()) < until:
            neighbour.compute.get('/servers', raise_exc=True)
            samples.append(1000 * (time.monotonic() - started))
            sizes.append(nova.memory_info().rss)
            time.sleep(0.1)
        return timing.Timing.of(samples)

    def flood():
        endpoint, answers = Endpoint(fleet.user, sandbox.ec2_url), 0
        while not done.is_set():
            with contextlib.suppress(requests.HTTPError):
                answers += bool(endpoint.raw('DescribeInstances'))
        return answers

    sizes = []
    idle = plain(5)
    with futures.ThreadPoolExecutor(CLIENTS) as pool:
        floods = [pool.submit(flood) for _ in range(CLIENTS)]
        try:
            busy = plain(SECONDS)
        finally:
            done.set()
    timing.ratio_row("A neighbour's `GET /servers`", busy, 'Idle', idle, 2)
    print(
        f'\n{CLIENTS} clients got {sum(each.result() for each in floods)} unpaged '
        f'answers meanwhile, and the worker grew by '
        f'{(max(sizes) - sizes[0]) / 1e6:.0f} MB.'
    )
