"""Lets one process at a time run a job, and records how the run went."""

import contextlib
import datetime
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping

from nova_tags.model import errors, job_runs
from nova_tags.model.job_runs import LastRun
from nova_tags.service import background, rollback
from nova_tags.store.jobs import JobStore

# So a job whose agent was killed is free again after this long.
LEASE_DURATION = datetime.timedelta(seconds=60)
_RENEW_SECONDS = 10
# A job stops this many seconds after its last renewal, well before the lease ends.
_SAFE_SECONDS = 30
_FILTER_RECORD_SECONDS = 60

IsDue = Callable[[LastRun, datetime.datetime], bool]


class LeaseLost(errors.TagError):
    def __init__(self) -> None:
        super().__init__(
            "The job's lease could not be renewed, so the job has stopped."
        )


class Lease:
    def __init__(self, store: JobStore, name: str) -> None:
        self._store = store
        self._name = name
        self._id = uuid.uuid4().hex
        self._renewed_at = time.monotonic()
        self._has_ended = threading.Event()
        # What the record of the run says.
        self.summary = ''

    def acquire(self, is_due: IsDue) -> bool:
        return self._store.acquire(self._name, self._id, LEASE_DURATION, is_due)

    def require(self) -> None:
        """Call this before each change, since another process may take over."""
        if time.monotonic() - self._renewed_at > _SAFE_SECONDS:
            raise LeaseLost

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        threading.Thread(target=self._keep_renewing, daemon=True).start()
        has_failed = True
        try:
            yield
            has_failed = False
        except Exception as error:
            self.summary = rollback.user_message(error)
            raise
        except BaseException:
            self.summary = 'The run was interrupted.'
            raise
        finally:
            self._has_ended.set()
            with background.log_errors(f'recording the run of {self._name}'):
                self._store.release(self._name, self._id, has_failed, self.summary)

    def _keep_renewing(self) -> None:
        while not self._has_ended.wait(_RENEW_SECONDS):
            asked_at = time.monotonic()
            with background.log_errors(f'renewing the lease of {self._name}'):
                if self._store.renew(self._name, self._id, LEASE_DURATION):
                    self._renewed_at = asked_at


class JobRuns:
    """Nothing here authorises a caller."""

    def __init__(self, store: JobStore) -> None:
        self._store = store
        self._filter_recorded_at = float('-inf')

    def acquire(self, name: str, is_due: IsDue) -> Lease | None:
        lease = Lease(self._store, name)
        return lease if lease.acquire(is_due) else None

    def set_intervals(
        self, intervals: Mapping[str, int], listed: Collection[str]
    ) -> None:
        self._store.set_intervals(intervals, listed)

    def last_runs(self) -> tuple[list[LastRun], datetime.datetime]:
        """Return the jobs' last runs, and the time now."""
        runs, now = self._store.last_runs()
        return [run for run in runs if run.name != job_runs.CINDER_FILTER], now

    def running(self) -> set[str]:
        """Return the jobs that have succeeded lately, and the filter if it polls."""
        runs, now = self._store.last_runs()
        return {run.name for run in runs if run.is_running_regularly(now)}

    def record_filter_poll(self) -> None:
        if time.monotonic() - self._filter_recorded_at > _FILTER_RECORD_SECONDS:
            self._filter_recorded_at = time.monotonic()
            with contextlib.suppress(errors.Unavailable):
                self._store.record_success(job_runs.CINDER_FILTER)
