"""Carries out the schedules of enforced policies."""

from nova_tags.jobs import base
from nova_tags.model import history


def schedule(run: base.Run) -> None:
    admin = run.service.authentication.as_admin(JOB.name)
    outcome = run.service.scheduling.run(
        admin, run.dry_run, run.before_write, run.report
    )
    if outcome.failed:
        raise base.JobFailed(outcome.summary)
    run.report(outcome.summary)


JOB = base.Job(
    history.SCHEDULE,
    'stop and start servers by their running hours',
    schedule,
    interval=60,
    is_destructive=True,
)
