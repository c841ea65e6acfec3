"""Work that each API process repeats beside its requests."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator

from oslo_log import log

from nova_tags.model import errors

LOG = log.getLogger(__name__)

THREAD_PREFIX = 'nova-tags-periodic-'


@contextlib.contextmanager
def log_errors(task_name: str) -> Iterator[None]:
    try:
        yield
    except errors.Unavailable as error:
        LOG.warning('The task "%s" must wait: %s', task_name, error)
    except errors.TagError as error:
        LOG.error('The task "%s" failed: %s', task_name, error)
    except Exception:
        LOG.exception('The task "%s" failed', task_name)


class PeriodicTask:
    def __init__(
        self,
        name: str,
        interval: float,
        run: Callable[[], None],
        prepare: Callable[[], None] = lambda: None,
    ) -> None:
        self._name = name
        self._interval = interval
        self._run = run
        self._prepare = prepare
        self._lock = threading.Lock()
        self._started_in: int | None = None

    def ensure_started(self) -> None:
        """Call this for each request too, since a fork ends every other thread."""
        if self._started_in == os.getpid():
            return
        with self._lock:
            if self._started_in == os.getpid():
                return
            self._started_in = os.getpid()
        with log_errors(self._name):
            self._prepare()
        name = THREAD_PREFIX + self._name
        threading.Thread(target=self._repeat, name=name, daemon=True).start()

    def _repeat(self) -> None:
        while True:
            time.sleep(self._interval)
            with log_errors(self._name):
                self._run()
