"""Runs a job under its lease, for the agent and for ``nova-tags-manage``."""

import argparse
import time
from collections.abc import Callable
from typing import Any

from nova_tags import conf as options
from nova_tags.jobs.base import Job, JobFailed, Run
from nova_tags.service import Service, job_runs
from nova_tags.service.job_runs import Lease

Report = Callable[[str], None]

# Long enough for the lease of a process that was killed to end.
_MAX_WAIT = 2 * job_runs.LEASE_DURATION.total_seconds()


def default_arguments(job: Job) -> Any:
    parser = argparse.ArgumentParser()
    job.add_arguments(parser)
    return parser.parse_args([])


def require_allowed(service: Service, job: Job) -> None:
    if job.is_destructive and job.name not in (service.conf[options.GROUP].jobs or ()):
        raise JobFailed(
            f'{job.name} stops servers, and is off until [ec2_tags] jobs lists it. '
            f'A dry run needs no such setting.'
        )


def run_now(
    service: Service, job: Job, arguments: Any, dry_run: bool, report: Report
) -> None:
    """Wait for another process that runs the job. A dry run leaves no record."""
    if dry_run:
        job.run(Run(service, arguments, dry_run=True, report=report))
        return
    require_allowed(service, job)
    deadline = time.monotonic() + _MAX_WAIT
    while not (lease := service.job_runs.acquire(job.name, lambda *_: True)):
        if time.monotonic() > deadline:
            raise JobFailed(f'Another process is still running {job.name}.')
        time.sleep(1)
    run_with_lease(service, job, arguments, lease, report)


def run_with_lease(
    service: Service,
    job: Job,
    arguments: Any,
    lease: Lease,
    report: Report,
    check_stop: Callable[[], None] = lambda: None,
) -> None:
    def report_and_keep(line: str) -> None:
        lease.summary = line
        report(line)

    def before_write() -> None:
        check_stop()
        lease.require()
        # Or a job could write faster than the broker takes its notifications.
        service.writer.wait_for_room()

    with lease.held():
        job.run(Run(service, arguments, False, report_and_keep, before_write))
