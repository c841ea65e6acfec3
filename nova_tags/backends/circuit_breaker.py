"""Keeps a service that hangs from taking all of nova-api's threads."""

import collections
import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator

from keystoneauth1 import exceptions
from oslo_log import log

from nova_tags.model import errors

LOG = log.getLogger(__name__)

# Seconds that a service may be silent before threads stop queueing for it.
MAX_QUEUE_WAIT = 2.0
# Seconds between two trials of a service that is known to hang.
RETRY_INTERVAL = 5.0
_DEFAULT_THREADS = 16


def worker_threads() -> int:
    """Ask the WSGI server, which puts a module of its name in the process."""
    if uwsgi := sys.modules.get('uwsgi'):
        given = uwsgi.opt.get('threads', 1)
        return int(given[-1] if isinstance(given, list) else given)
    return getattr(sys.modules.get('mod_wsgi'), 'threads_per_process', _DEFAULT_THREADS)


class _State:
    waiting = 0
    # When it last answered or, if later, was first asked after being left alone.
    answered_at = 0.0
    # The circuit is open while the service is known to hang.
    is_open = False
    retry_at = 0.0


class CircuitBreaker:
    """One for each process.

    A service may hold half of the threads that no other holds. Further threads queue
    briefly, while it keeps answering. Once a call has timed out with nothing else
    answered, one request at a time tries the service, and the others fail at once.
    """

    def __init__(
        self, threads: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._threads = threads
        self._clock = clock
        self._states: dict[str, _State] = collections.defaultdict(_State)
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def calling(self, name: str) -> Iterator[None]:
        with self._changed:
            state = self._admit(name)
            started, is_trial = self._clock(), state.is_open
            if not state.waiting:
                state.answered_at = started
            state.waiting += 1
        timed_out = False
        try:
            yield
        except exceptions.ConnectTimeout:
            timed_out = True
            raise
        finally:
            with self._changed:
                state.waiting -= 1
                if not timed_out:
                    # Any other failure is quick, and so holds no thread.
                    state.answered_at, state.is_open = self._clock(), False
                    state.retry_at = 0
                elif is_trial:
                    state.retry_at = self._clock() + RETRY_INTERVAL
                elif state.answered_at <= started and not state.is_open:
                    LOG.error('%s hangs. Calls fail at once until it answers.', name)
                    state.is_open = True
                self._changed.notify_all()

    def _admit(self, name: str) -> _State:
        state, arrived = self._states[name], self._clock()
        while state.waiting >= self._thread_limit(state):
            left = min(state.answered_at, arrived) + MAX_QUEUE_WAIT - self._clock()
            if state.is_open or left <= 0:
                raise errors.Unavailable(name)
            self._changed.wait(left)
        if self._clock() < state.retry_at:
            raise errors.Unavailable(name)
        return state

    def _thread_limit(self, state: _State) -> int:
        others = sum(other.waiting for other in self._states.values()) - state.waiting
        return 1 if state.is_open else max(1, (self._threads - others) // 2)
