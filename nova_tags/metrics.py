"""Counts and times for Prometheus. As with logging, the process has one set of them."""

import contextlib
import functools
import os
import time
from collections.abc import Iterator
from typing import Any

from oslo_log import log

from nova_tags.model import errors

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


def exposition(directory: str) -> bytes:
    """Return the sums over every worker that has written there."""
    from prometheus_client import CollectorRegistry, generate_latest, multiprocess

    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry, directory)
    return generate_latest(registry)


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
