"""Copies key=value strings and chosen metadata to tags, and follows their changes."""

from nova_tags import conf as options
from nova_tags.jobs import base
from nova_tags.model import history, resource_types
from nova_tags.service.sweeps import Sweep


def adopt(run: base.Run) -> None:
    admin = run.service.authentication.as_admin(history.ADOPT)
    run.service.operator.require_known_region(admin)
    metadata_keys = run.service.conf[options.GROUP].adopt_metadata_keys
    sweep = Sweep(run.dry_run, run.before_write, run.report)
    base.for_each_type(
        run,
        resource_types.TYPES,
        lambda name: run.service.adoption.adopt(admin, name, metadata_keys, sweep),
    )
    run.report(sweep.summary)


JOB = base.Job(
    history.ADOPT, "copy OpenStack's own key=value tags", adopt, interval=300
)
