"""Counts and times for Prometheus. As with logging, the process has one set of them."""

import contextlib
import datetime
import functools
import os
import time
import types
from collections.abc import Iterator, Sequence
from typing import Any

from oslo_log import log

from nova_tags.model import errors
from nova_tags.model.job_runs import LastRun

LOG = log.getLogger(__name__)

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_LABELS = {
    'request': ('api', 'action', 'outcome'),
    'backend_call': ('backend', 'outcome'),
}
OK = 'OK'

_histograms: dict[str, Any] = {}


def enable(directory: str) -> None:
    """Have this process keep its figures in files there, beside the other workers'."""
    from prometheus_client import Histogram, values

    try:
        os.makedirs(directory, exist_ok=True)
    except OSError as error:
        _complain(error.strerror)
    # The library reads this variable, and chooses its storage as it is first imported.
    os.environ['PROMETHEUS_MULTIPROC_DIR'] = directory
    values.ValueClass = values.get_value_class()
    for name, labels in _LABELS.items():
        _histograms[name] = Histogram(
            f'ec2_tags_{name}_seconds',
            f'The time of each {name.replace("_", " ")}.',
            labels,
            registry=None,
            buckets=_BUCKETS,
        )


def exposition(
    directory: str, runs: Sequence[LastRun], now: datetime.datetime
) -> bytes:
    """Return the sums over every worker that has written there, and the jobs' state."""
    from prometheus_client import CollectorRegistry, generate_latest, multiprocess
    from prometheus_client.core import GaugeMetricFamily

    succeeded = GaugeMetricFamily(
        'ec2_tags_job_last_success_timestamp_seconds',
        'When the job last succeeded, or 0.',
        labels=['name'],
    )
    overdue = GaugeMetricFamily(
        'ec2_tags_job_overdue',
        '1 if the job has not succeeded lately.',
        labels=['name'],
    )
    for run in runs:
        succeeded.add_metric(
            [run.name], run.succeeded_at.timestamp() if run.succeeded_at else 0
        )
        overdue.add_metric([run.name], run.is_overdue(now))
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry, directory)
    jobs: Any = types.SimpleNamespace(collect=lambda: [succeeded, overdue])
    return generate_latest(registry) + generate_latest(jobs)


def request(api: str, action: str, outcome: str, started: float) -> None:
    """No label may come from a caller's own text."""
    _observe('request', started, api, action, outcome)


@contextlib.contextmanager
def call(backend: str) -> Iterator[None]:
    started, outcome = time.monotonic(), OK
    try:
        yield
    except errors.Unavailable as error:
        outcome = error.reason
        raise
    finally:
        _observe('backend_call', started, backend, outcome)


def _observe(name: str, started: float, *labels: str) -> None:
    if histogram := _histograms.get(name):
        try:
            histogram.labels(*labels).observe(time.monotonic() - started)
        except OSError as error:
            _complain(error.strerror)


@functools.cache
def _complain(cause: str) -> None:
    LOG.error('Cannot write in [ec2_tags] metrics_directory: %s', cause)
