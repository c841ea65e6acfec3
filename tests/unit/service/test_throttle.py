import itertools
import threading
from concurrent import futures

import pytest

from nova_tags.model import errors, request_budget
from nova_tags.service import throttle


@pytest.fixture
def limits():
    """Each look at the clock finds a request 0.06 s further: costly at its second."""
    local = threading.local()

    def clock():
        return next(local.__dict__.setdefault('ticks', itertools.count(0, 0.06)))

    return throttle.Throttle(2, 1, clock)


def read(limits, project, items, at_the_end=lambda: None):
    with limits.track_request(), limits.limit(project):
        found = list(request_budget.throttled(range(items)))
        at_the_end()
    return len(found)


def test_only_the_same_projects_costly_requests_wait_or_are_refused(limits):
    running, release = threading.Event(), threading.Event()
    with futures.ThreadPoolExecutor() as pool:
        try:
            first = pool.submit(
                read, limits, 'p', 2, lambda: (running.set(), release.wait())
            )
            assert running.wait(30)
            others = [pool.submit(read, limits, 'p', 2) for _ in range(2)]
            (refused,), (waiting,) = futures.wait(others, 30, futures.FIRST_COMPLETED)
            assert isinstance(refused.exception(), errors.Throttled)
            assert (read(limits, 'p', 1), read(limits, 'other', 3)) == (1, 3)
            assert not waiting.done()
        finally:
            release.set()
        assert (first.result(), waiting.result()) == (2, 2)
    assert read(limits, 'p', 5) == 5


def test_a_turn_is_not_waited_for_without_end(limits, monkeypatch):
    monkeypatch.setattr(throttle, 'MAX_QUEUE_WAIT', 0.01)
    with futures.ThreadPoolExecutor() as pool, pytest.raises(errors.Throttled):
        read(limits, 'p', 2, lambda: pool.submit(read, limits, 'p', 2).result())
    assert read(limits, 'p', 2) == 2


def test_a_costly_request_pauses_for_an_ordinary_one(limits, monkeypatch):
    monkeypatch.setattr(throttle, 'PAUSE_FACTOR', 1000)
    with futures.ThreadPoolExecutor() as pool:
        with limits.track_request():
            costly = pool.submit(read, limits, 'p', 2)
            assert futures.wait([costly], 0.2).not_done
        assert costly.result(30) == 2


def test_one_long_interruption_does_not_make_a_request_costly():
    clock = iter([0, 0.001, 0.9, 0.901])
    refusing_all_costly = throttle.Throttle(0, 1, clock.__next__)
    assert read(refusing_all_costly, 'p', 3) == 3
