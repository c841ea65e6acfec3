"""Every rule lives in this layer or below. Endpoints, commands and jobs call it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING

# Not at run time: most import Nova, which "nova-tags-manage install" does without.
if TYPE_CHECKING:
    from oslo_config import cfg

    from nova_tags.service.access import Access
    from nova_tags.service.adoption import Adoption
    from nova_tags.service.authentication import Authentication
    from nova_tags.service.background import PeriodicTask
    from nova_tags.service.bills import BillService
    from nova_tags.service.budgets import BudgetService
    from nova_tags.service.compliance import ComplianceService
    from nova_tags.service.expiring import Expiring
    from nova_tags.service.guards import Guards
    from nova_tags.service.guest_access import GuestAccessService
    from nova_tags.service.history import HistoryService
    from nova_tags.service.inheritance import Inheritance
    from nova_tags.service.inventory import Inventory
    from nova_tags.service.job_runs import JobRuns
    from nova_tags.service.launch_admission import LaunchAdmission
    from nova_tags.service.launches import Launches
    from nova_tags.service.lifecycle import LifecycleService
    from nova_tags.service.metadata_tags import MetadataTags
    from nova_tags.service.metering import Metering
    from nova_tags.service.notices import Notices
    from nova_tags.service.operator import OperatorService
    from nova_tags.service.policies import PolicyService
    from nova_tags.service.scheduling import Scheduling
    from nova_tags.service.snapshot_tags import SnapshotTags
    from nova_tags.service.string_tags import StringTags
    from nova_tags.service.tags import TagService
    from nova_tags.service.throttle import Throttle
    from nova_tags.service.undo import UndoService
    from nova_tags.service.usage import UsageService
    from nova_tags.service.writer import Writer


@dataclasses.dataclass(frozen=True)
class Service:
    """All that an endpoint, a command or a job is given. ``wiring`` builds it."""

    conf: cfg.ConfigOpts
    # The request threads of this process.
    threads: int
    authentication: Authentication
    access: Access
    throttle: Throttle
    tags: TagService
    inventory: Inventory
    policies: PolicyService
    compliance: ComplianceService
    history: HistoryService
    undo: UndoService
    usage: UsageService
    bills: BillService
    budgets: BudgetService
    guards: Guards
    lifecycle: LifecycleService
    guest_access: GuestAccessService
    launch_admission: LaunchAdmission
    launches: Launches
    snapshot_tags: SnapshotTags
    string_tags: StringTags
    metadata_tags: MetadataTags
    # These authorise nobody, so they are for jobs and not for endpoints.
    job_runs: JobRuns
    metering: Metering
    notices: Notices
    expiring: Expiring
    scheduling: Scheduling
    adoption: Adoption
    inheritance: Inheritance
    operator: OperatorService
    writer: Writer
    # Raises if the tag database is not usable.
    check_database: Callable[[], None]
    # Only a process that makes servers starts these.
    periodic_tasks: list[PeriodicTask]
