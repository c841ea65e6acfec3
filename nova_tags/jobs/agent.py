"""Runs the jobs that have an interval: once, or for ever."""

import datetime
import functools
import threading
import time
from collections.abc import Sequence

from oslo_log import log

from nova_tags import conf as options
from nova_tags import jobs
from nova_tags.jobs import runner
from nova_tags.jobs.base import Job, JobFailed
from nova_tags.model import errors
from nova_tags.model.job_runs import LastRun
from nova_tags.service import Service, background, rollback

LOG = log.getLogger(__name__)

# The most seconds between two looks at whether a job is due.
_MAX_TICK = 10
# The most seconds until a job that has failed is tried again.
_MAX_RETRY_WAIT = 300
# The seconds that a running job has to reach its next write, once told to stop.
_STOP_WAIT = 20


def available() -> list[str]:
    """Return the jobs in the order of one run, the most frequent first."""
    periodic = [job for job in jobs.JOBS.values() if job.interval]
    return [job.name for job in sorted(periodic, key=lambda job: job.interval or 0)]


class Agent:
    def __init__(self, service: Service, names: Sequence[str], dry_run: bool) -> None:
        settings = service.conf[options.GROUP]
        self._service = service
        self._dry_run = dry_run
        harmless = [name for name in available() if not jobs.JOBS[name].is_destructive]
        self._listed = harmless if settings.jobs is None else settings.jobs
        _check_names([*self._listed, *settings.job_intervals, *names])
        chosen = names or [name for name in available() if name in self._listed]
        self._jobs = [jobs.JOBS[name] for name in dict.fromkeys(chosen)]
        if not dry_run:
            for job in self._jobs:
                runner.require_allowed(service, job)
        self._intervals = {
            job.name: settings.job_intervals.get(job.name, job.interval)
            for job in self._jobs
        }
        self.stopping = threading.Event()

    def run_once(self, report: runner.Report) -> bool:
        """Run each job, even if one fails. Return whether all succeeded."""
        self._announce()
        has_failed = False
        for job in self._jobs:
            tell = functools.partial(_prefixed, report, job.name)
            try:
                arguments = runner.default_arguments(job)
                runner.run_now(self._service, job, arguments, self._dry_run, tell)
            except Exception as error:
                tell(f'Failed: {rollback.user_message(error)}')
                has_failed = True
        return not has_failed

    def run_for_ever(self) -> None:
        """Each job has a thread, so that a long run holds up no other job."""
        threads = [
            threading.Thread(
                target=self._repeat, args=[job], name=job.name, daemon=True
            )
            for job in self._jobs
        ]
        for thread in threads:
            thread.start()
        self.stopping.wait()
        deadline = time.monotonic() + _STOP_WAIT
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _repeat(self, job: Job) -> None:
        interval, is_announced = self._intervals[job.name], False
        while not self.stopping.is_set():
            with background.log_errors(job.name):
                if not is_announced:
                    self._announce()
                    is_announced = True
                self._run_if_due(job)
            self.stopping.wait(interval if self._dry_run else min(interval, _MAX_TICK))

    def _run_if_due(self, job: Job) -> None:
        arguments = runner.default_arguments(job)
        report = functools.partial(LOG.info, '%s: %s', job.name)
        if self._dry_run:
            runner.run_now(self._service, job, arguments, True, report)
        elif lease := self._service.job_runs.acquire(job.name, self._is_due):
            runner.run_with_lease(
                self._service, job, arguments, lease, report, self._check_stop
            )

    def _is_due(self, last: LastRun, now: datetime.datetime) -> bool:
        if last.started_at is None:
            return True
        seconds = self._intervals[last.name]
        # That includes a run whose agent was killed.
        if last.succeeded_at is None or last.succeeded_at < last.started_at:
            seconds = min(seconds, _MAX_RETRY_WAIT)
        return (now - last.started_at).total_seconds() >= seconds

    def _announce(self) -> None:
        """Record the intervals, by which others tell that a job is overdue."""
        if not self._dry_run:
            listed = {
                name: seconds
                for name, seconds in self._intervals.items()
                if name in self._listed
            }
            self._service.job_runs.set_intervals(listed, self._listed)

    def _check_stop(self) -> None:
        if self.stopping.is_set():
            raise JobFailed('The agent was told to stop.')


def _check_names(names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in available()]:
        known = ', '.join(available())
        raise errors.InvalidInput(
            f'The agent has no job {errors.quoted(unknown[0])}. Use: {known}'
        )


def _prefixed(report: runner.Report, job_name: str, line: str) -> None:
    report(f'{job_name}: {line}')
