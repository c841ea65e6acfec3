import contextlib

import pytest
from keystoneauth1 import exceptions

from nova_tags.backends import circuit_breaker
from nova_tags.model import errors


class Clock:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def gate(clock):
    return circuit_breaker.CircuitBreaker(16, clock)


def fill(gate, clock, name, calls):
    """Start calls that get no answer until one is refused; return how many began."""
    for count in range(99):
        try:
            calls.enter_context(gate.calling(name))
        except errors.Unavailable:
            return count
        clock.now += circuit_breaker.MAX_QUEUE_WAIT


def time_out(gate, clock, meanwhile=lambda: None):
    with pytest.raises(exceptions.ConnectTimeout), gate.calling('Cinder'):
        clock.now += 10
        meanwhile()
        raise exceptions.ConnectTimeout


def test_services_that_hang_together_still_leave_threads(gate, clock):
    with contextlib.ExitStack() as calls:
        names = ['Cinder', 'Neutron', 'Glance', 'Keystone']
        assert [fill(gate, clock, name, calls) for name in names] == [8, 4, 2, 1]


def test_after_a_timeout_one_request_tries_and_its_answer_ends_that(gate, clock):
    time_out(gate, clock)
    for expected in (1, 8):
        with contextlib.ExitStack() as calls:
            assert fill(gate, clock, 'Cinder', calls) == expected


def test_a_failed_trial_is_followed_by_a_rest(gate, clock):
    time_out(gate, clock)
    time_out(gate, clock)
    for expected in (0, 1):
        with contextlib.ExitStack() as calls:
            assert fill(gate, clock, 'Cinder', calls) == expected
        clock.now += circuit_breaker.RETRY_INTERVAL


def test_one_slow_call_does_not_condemn_a_service_that_answers_others(gate, clock):
    def another_is_answered():
        with gate.calling('Cinder'):
            pass

    time_out(gate, clock, another_is_answered)
    with contextlib.ExitStack() as calls:
        assert fill(gate, clock, 'Cinder', calls) == 8
