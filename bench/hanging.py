"""Another project's server list, while 20 clients call on a service that hangs."""

import contextlib
import threading
import time
from concurrent import futures

from botocore import exceptions

from bench import timing
from nova_tags import client
from tests.support import faults

CLIENTS = 20
# Longer than [ec2_tags] timeout, so that calls both wait and time out meanwhile.
SECONDS = 15
# The endpoints' Retry-After.
PAUSE = 1


def run(cloud):
    user, neighbour = cloud.new_member(), cloud.new_member()
    volume, (port,) = user.create_volume(), user.create_ports(1)
    neighbour.create_server()
    calls = {
        'cinder': lambda: user.tags.get('volume', volume),
        'neutron': lambda: user.tags.get('network-interface', port),
        'keystone': user.ec2.describe_regions,
    }

    def plain(seconds):
        samples, until = [], time.monotonic() + seconds
        while (started := time.monotonic()) < until:
            neighbour.compute.get('/servers', raise_exc=True)
            samples.append(1000 * (time.monotonic() - started))
        return timing.Timing.of(samples)

    timing.header('Paused', 'Clients wait', '`GET /servers`', 'Idle', 'Ratio')
    for service, pause in [*((each, PAUSE) for each in calls), ('cinder', 0)]:
        calls[service]()
        idle = plain(3)
        with _hanging(cloud.sandbox, service, calls[service], pause):
            busy = plain(SECONDS)
        ratio = f'{busy.median / idle.median:.2f}'
        timing.row(service.title(), f'{pause} s', busy, idle, ratio)
        time.sleep(6)


@contextlib.contextmanager
def _hanging(sandbox, service, call, pause):
    done = threading.Event()

    def repeat():
        while not done.wait(pause):
            with contextlib.suppress(client.Unavailable, exceptions.ClientError):
                call()

    with futures.ThreadPoolExecutor(CLIENTS) as pool, faults.frozen(sandbox, service):
        for _ in range(CLIENTS):
            pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
