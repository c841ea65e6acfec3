"""Records in the ledger what each resource is, and since when."""

from nova_tags.jobs import base
from nova_tags.model import meters


def meter(run: base.Run) -> None:
    admin = run.service.authentication.as_admin(JOB.name)
    metering, counts = run.service.metering, []
    if not run.dry_run:
        metering.record_flavors()

    def record(type_name: str) -> None:
        counts.append(metering.record(admin, type_name, run.dry_run, run.before_write))

    base.for_each_type(run, meters.type_names(), record)
    done = 'Would record' if run.dry_run else 'Recorded'
    run.report(f'{done} changes of {sum(counts)} resources.')


JOB = base.Job(
    'meter', "record resources' sizes in the ledger, for bills", meter, interval=300
)
