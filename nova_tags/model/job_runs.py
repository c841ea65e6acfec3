"""What is known of a job's last run."""

import datetime
from typing import NamedTuple

# A job is overdue after this many of its intervals, but never within an hour.
_MISSED_RUNS = 3
_LEAST_PATIENCE = datetime.timedelta(hours=1)
# Has a record like a job's, which its polls of nova-api keep fresh.
CINDER_FILTER = 'cinder-filter'
_FILTER_PATIENCE = datetime.timedelta(minutes=5)


class LastRun(NamedTuple):
    name: str
    # In seconds. None if no agent is meant to run the job.
    run_interval: int | None = None
    # When an agent first had the job in its list.
    listed_at: datetime.datetime | None = None
    started_at: datetime.datetime | None = None
    succeeded_at: datetime.datetime | None = None
    # Of the last run that has ended.
    has_failed: bool | None = None
    summary: str | None = None

    def is_overdue(self, now: datetime.datetime) -> bool:
        if self.run_interval is None or self.listed_at is None:
            return False
        if self.succeeded_at is None and self.has_failed:
            return True
        missed = _MISSED_RUNS * datetime.timedelta(seconds=self.run_interval)
        return now - (self.succeeded_at or self.listed_at) > max(
            missed, _LEAST_PATIENCE
        )

    def is_running_regularly(self, now: datetime.datetime) -> bool:
        if self.succeeded_at is None:
            return False
        if self.name == CINDER_FILTER:
            return now - self.succeeded_at < _FILTER_PATIENCE
        return self.run_interval is not None and not self.is_overdue(now)
