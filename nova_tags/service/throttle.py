"""Keeps one project's long reads from slowing everyone else in the process.

A request turns costly by the processor time that it has used, so small ones are never
limited. A project's costly requests run one at a time, and pause for all others: under
Python's interpreter lock, even one busy thread would slow those several times over.
"""

import collections
import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from nova_tags.model import errors, request_budget

# Seconds of processor time: until a request is costly, and between its pauses.
COSTLY_SECONDS = 0.1
SLICE_SECONDS = 0.01
# A pause lasts at most this many times the work before it, so nothing starves.
PAUSE_FACTOR = 3
# Seconds that a costly request waits for its turn.
MAX_QUEUE_WAIT = 15.0


class Throttle:
    """One for each process."""

    def __init__(
        self,
        per_project: int,
        steps: int,
        processor_time: Callable[[], float] = time.thread_time,
    ) -> None:
        self._per_project = per_project
        self._steps = steps
        self._processor_time = processor_time
        self._changed = threading.Condition()
        self._ordinary = 0
        # Each project's costly requests. The first is running.
        self._queues: dict[str, list[object]] = collections.defaultdict(list)

    @contextlib.contextmanager
    def track_request(self) -> Iterator[None]:
        """Count a request, ours or Nova's, as one for which costly ones pause."""
        self._count(1)
        try:
            yield
        finally:
            self._count(-1)

    @contextlib.contextmanager
    def limit(self, project_id: str) -> Iterator[None]:
        """Limit a request of ours, which is already tracked."""
        since, worked, is_costly = self._processor_time(), 0.0, False

        def checkpoint() -> None:
            nonlocal since, worked, is_costly
            before, since = since, self._processor_time()
            # The process's garbage collection is charged to whichever thread it hits.
            worked += min(since - before, COSTLY_SECONDS / 2)
            if worked < (SLICE_SECONDS if is_costly else COSTLY_SECONDS):
                return
            if not is_costly:
                turn.enter_context(self._turn(project_id))
            with self._changed:
                pause = PAUSE_FACTOR * worked
                self._changed.wait_for(lambda: self._ordinary <= 0, pause)
            worked, is_costly = 0.0, True

        with (
            contextlib.ExitStack() as turn,
            request_budget.limited(self._steps, checkpoint),
        ):
            yield

    @contextlib.contextmanager
    def _turn(self, project_id: str) -> Iterator[None]:
        ticket = object()
        with self._changed:
            queue = self._queues[project_id]
            if len(queue) >= self._per_project:
                raise errors.Throttled
            queue.append(ticket)
        self._count(-1)
        try:
            with self._changed:
                if not self._changed.wait_for(
                    lambda: queue[0] is ticket, MAX_QUEUE_WAIT
                ):
                    raise errors.Throttled
            yield
        finally:
            with self._changed:
                queue.remove(ticket)
                if not queue:
                    del self._queues[project_id]
            self._count(1)

    def _count(self, change: int) -> None:
        with self._changed:
            self._ordinary += change
            self._changed.notify_all()
