"""Times each case at both sizes, and prints the ratios."""

import pathlib
import re
import statistics
import sys
import tempfile
import time
import timeit
from typing import NamedTuple

from bench import timing
from bench.scale import aws, native, programs
from bench.scale.case import MEMORY, PAGE
from bench.scale.site import Site
from nova_tags.sandbox import cloud as sandbox_cloud
from nova_tags.sandbox import processes

# A case is repeated for this long. A page runs at least this often.
_SECONDS, _MIN_ROUNDS = 0.7, 3
_CONTROL_CALLS = 7
# nova-api is restarted once it has grown by this much, so that peaks do not add up.
_MAX_GROWTH = 1.2
CASES = [
    programs.FIRST,
    *native.CASES,
    *aws.CASES,
    *programs.COMMANDS,
    *programs.JOBS,
]


class Result(NamedTuple):
    milliseconds: float
    megabytes: float
    # Of a call that has nothing to do with tags, made just before and after.
    control: float


def uncovered():
    """Return the routes, actions, commands and jobs that have no case."""
    return (native.ALL | aws.ALL | programs.ALL) - {case.covers for case in CASES}


def run(cloud, usual_size=1):
    assert not uncovered(), uncovered()
    with tempfile.TemporaryDirectory() as directory:
        site, results = Site(cloud, directory), []
        for size in (usual_size, 10 * usual_size):
            site.grow_to(size)
            results.append(measure_all(site, CASES))
    report(*results)


def measure_all(site, cases):
    nova, results = _NovaApi(site), {}
    for case in cases:
        try:
            results[case] = _measure(site, nova, case)
        except Exception as error:
            results[case] = error
        print(f'{case.label}: {results[case]!r}', file=sys.stderr, flush=True)
        if case is programs.FIRST:
            site.data.settle()
    return results


def _measure(site, nova, case):
    nova.reset_peak()
    samples, control, started = [], _control(site), time.monotonic()
    while True:
        prepared = case.prepare(site)
        called = time.perf_counter()
        own_peak = case.run(site, prepared)
        samples.append(1000 * (time.perf_counter() - called))
        is_enough = case.target != PAGE or len(samples) >= _MIN_ROUNDS
        if is_enough and time.monotonic() - started > _SECONDS:
            break
    control = statistics.median([*control, *_control(site)])
    return Result(statistics.median(samples), own_peak or nova.peak(), control)


def _control(site):
    return timeit.repeat(
        lambda: site.user.compute.get('/flavors'), number=1, repeat=_CONTROL_CALLS
    )


class _NovaApi:
    def __init__(self, site):
        self._site = site
        self._restart()

    def _restart(self):
        sandbox = self._site.cloud.sandbox
        sandbox_cloud.restart(sandbox, ['nova'], str)
        self._process = processes.find(sandbox, 'nova')
        self._site.user.tags.info()
        self._site.aws('ec2').describe_regions()
        self._idle = self._process.memory_info().rss

    def reset_peak(self):
        if self._process.memory_info().rss > _MAX_GROWTH * self._idle:
            self._restart()
        pathlib.Path(f'/proc/{self._process.pid}/clear_refs').write_text('5')

    def peak(self):
        return timing.peak_megabytes(self._process.pid)


def report(usual, large):
    timing.header(
        'Case',
        'Usual',
        'Large',
        'Drift',
        'Ratio',
        'Target',
        'Peak MB',
        'Ratio',
        'Missed',
    )
    for case, first in usual.items():
        label, second = re.sub('[{}]', '', f'`{case.label}`'), large[case]
        if failures := [
            each for each in (first, second) if isinstance(each, Exception)
        ]:
            timing.row(label, *[''] * 7, f'Failed: {failures[0]!r}')
            continue
        drift = second.control / first.control
        time_ratio = second.milliseconds / first.milliseconds / drift
        memory_ratio = second.megabytes / first.megabytes
        limits = {'time': time_ratio / case.target, 'memory': memory_ratio / MEMORY}
        timing.row(
            label,
            timing.number(first.milliseconds),
            timing.number(second.milliseconds),
            f'{drift:.2f}',
            f'{time_ratio:.2f}',
            case.target,
            f'{second.megabytes:.0f}',
            f'{memory_ratio:.2f}',
            ', '.join(name for name, share in limits.items() if share > 1),
        )
