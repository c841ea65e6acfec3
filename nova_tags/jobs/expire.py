"""Carries out the expiry rules of enforced policies."""

from nova_tags.jobs import base
from nova_tags.model import history


def expire(run: base.Run) -> None:
    admin = run.service.authentication.as_admin(JOB.name)
    outcome = run.service.expiring.run(admin, run.dry_run, run.before_write, run.report)
    if outcome.failed:
        raise base.JobFailed(outcome.summary)
    run.report(outcome.summary)


JOB = base.Job(
    history.EXPIRE,
    'give notice of, stop and delete the servers that expire',
    expire,
    interval=300,
    is_destructive=True,
)
