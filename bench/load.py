"""Sixteen clients at once, against one worker and against two."""

import collections
import contextlib
import itertools
import sys
import threading
import time
from concurrent import futures

from bench import growth, timing
from bench.against_peers import Endpoint
from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import processes
from tests.support import faults

CLIENTS, SECONDS, TURNS = 16, 20, 3


def run(fleet):
    sandbox = fleet.cloud.sandbox
    if len(fleet.servers) < growth.SERVERS:
        fleet.grow_to(growth.SERVERS)
    fleet.settle()
    setups = {
        'One': contextlib.nullcontext,
        'Two': lambda: faults.nova_on(sandbox, sandbox.database_url, 2),
    }
    totals = collections.defaultdict(_Totals)
    for _, (name, setup) in itertools.product(range(TURNS), setups.items()):
        with setup() as changed:
            if not changed:
                sandbox_cloud.restart(sandbox, ['nova'], str)
            _load(fleet, changed or sandbox, totals[name])

    timing.header(
        'Workers',
        'Calls a second',
        'Ratio',
        'Time',
        "nova-api's processor time for a call",
        "The other services' and the clients'",
        'Errors',
    )
    baseline = len(next(iter(totals.values())).samples)
    for name, total in totals.items():
        calls = len(total.samples)
        timing.row(
            name,
            timing.number(calls / (TURNS * SECONDS)),
            f'{calls / baseline:.2f}',
            timing.Timing.of(total.samples),
            *(timing.number(1000 * total.spent[who] / calls) for who in (True, False)),
            total.errors,
        )


class _Totals:
    def __init__(self):
        self.samples, self.errors = [], 0
        # Processor seconds, by whether nova-api spent them.
        self.spent = collections.Counter()


def _processor_times(sandbox):
    spent = collections.Counter({False: time.process_time()})
    for name in sandbox.processes_of(['nova', 'neutron', 'keystone']):
        times = processes.find(sandbox, name).cpu_times()
        spent[name.startswith('nova')] += times.user + times.system
    return spent


def _load(fleet, sandbox, total):
    def one_client(number):
        ec2 = Endpoint(fleet.user, sandbox.ec2_url).ec2
        calls = list(growth.small_calls(fleet, ec2).values())
        for call in calls:
            call()
        start.wait()
        deadline, errors = time.monotonic() + SECONDS, 0
        for call in itertools.islice(itertools.cycle(calls), number, None):
            if (started := time.monotonic()) > deadline:
                return errors
            try:
                call()
            except Exception as error:
                print(f'A call failed: {error!r}', file=sys.stderr)
                errors += 1
            total.samples.append(1000 * (time.monotonic() - started))

    start = threading.Barrier(
        CLIENTS, lambda: total.spent.subtract(_processor_times(sandbox)), timeout=120
    )
    with futures.ThreadPoolExecutor(CLIENTS) as pool:
        total.errors += sum(pool.map(one_client, range(CLIENTS)))
    total.spent.update(_processor_times(sandbox))
