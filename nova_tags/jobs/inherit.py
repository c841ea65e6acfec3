"""Passes tags on to volumes, ports and the like, as enforced policies ask."""

from nova_tags.jobs import base
from nova_tags.model import history, resource_types
from nova_tags.service.sweeps import Sweep


def inherit(run: base.Run) -> None:
    admin = run.service.authentication.as_admin(history.INHERIT)
    run.service.operator.require_known_region(admin)
    sweep = Sweep(run.dry_run, run.before_write, run.report)
    base.for_each_type(
        run,
        resource_types.children(),
        lambda name: run.service.inheritance.inherit(admin, name, sweep),
    )
    run.report(sweep.summary)


JOB = base.Job(
    history.INHERIT,
    'pass on the tags that policies mark "inherit"',
    inherit,
    interval=300,
)
