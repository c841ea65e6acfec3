"""Timing calls, and printing the figures as Markdown."""

import math
import pathlib
import re
import statistics
import time
from typing import NamedTuple

MIN_ROUNDS, MAX_ROUNDS = 3, 200


class Timing(NamedTuple):
    median: float
    p99: float
    rounds: int

    @classmethod
    def of(cls, samples):
        ordered = sorted(samples)
        return cls(
            statistics.median(ordered),
            ordered[math.ceil(0.99 * len(ordered)) - 1],
            len(ordered),
        )

    def __str__(self):
        return f'{number(self.median)} ({number(self.p99)})'


def number(value):
    return f'{value:,.0f}' if value >= 10 else f'{value:.3g}'


def measure(seconds=3, **calls):
    """Time warm calls in turns, so that the machine's moods fall on all alike."""
    samples = {name: [] for name in calls}
    for round_number in range(MAX_ROUNDS):
        for name, call in calls.items():
            if round_number < MIN_ROUNDS or sum(samples[name]) < 1000 * seconds:
                started = time.perf_counter()
                call()
                samples[name].append(1000 * (time.perf_counter() - started))
    return {name: Timing.of(each) for name, each in samples.items()}


def header(*columns):
    print(f'\n| {" | ".join(columns)} |\n|{"---|" * len(columns)}', flush=True)


def row(*cells):
    print(f'| {" | ".join(map(str, cells))} |', flush=True)


def ratio_row(name, ours, beside, other, target):
    row(name, ours, beside, other, f'{ours.median / other.median:.2f}', target)


def compare(name, call, beside, other, target):
    call(), other()
    times = measure(ours=call, other=other)
    ratio_row(name, times['ours'], beside, times['other'], target)


def peak_megabytes(pid):
    """Not getrusage, which starts from the peak of the parent process."""
    status = pathlib.Path(f'/proc/{pid}/status').read_text()
    found = re.search(r'VmHWM:\s*(\d+)', status)
    return int(found[1]) / 1024 if found else None
