"""One module for each job. The endpoints and commands only translate."""

import dataclasses
import functools

from keystoneauth1 import identity
from keystoneauth1.access import AccessInfo
from oslo_config import cfg
from oslo_context import context as oslo_context

from nova_tags.backends import remote
from nova_tags.backends.cloud import Budget, Cloud
from nova_tags.resources.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.background import PeriodicTask
from nova_tags.service.compliance import ComplianceService
from nova_tags.service.guests import Guests
from nova_tags.service.history import HistoryService
from nova_tags.service.inventory import Inventory
from nova_tags.service.launch_admission import LaunchAdmission
from nova_tags.service.launches import Launches
from nova_tags.service.policies import PolicyService
from nova_tags.service.shares import Shares
from nova_tags.service.snapshot_tags import SnapshotTags
from nova_tags.service.string_tags import StringTags
from nova_tags.service.tags import TagService
from nova_tags.service.usage import UsageService
from nova_tags.service.writer import Writer
from nova_tags.store.aliases import AliasStore


@dataclasses.dataclass(frozen=True)
class Service:
    """All that an endpoint or a command is given to work with."""

    conf: cfg.ConfigOpts
    cloud: Cloud
    aliases: AliasStore
    access: Access
    writer: Writer
    tags: TagService
    inventory: Inventory
    policies: PolicyService
    compliance: ComplianceService
    launch_admission: LaunchAdmission
    launches: Launches
    history: HistoryService
    usage: UsageService
    shares: Shares
    guests: Guests
    snapshot_tags: SnapshotTags
    string_tags: StringTags
    # Only a process that makes servers starts these.
    periodic_tasks: list[PeriodicTask]

    def caller(
        self,
        context: oslo_context.RequestContext,
        token: AccessInfo | identity.BaseIdentityPlugin,
        budget: Budget,
        confined: bool = False,
    ) -> Caller:
        services = remote.Remote(self.cloud, token, context.global_id, budget)
        tagged = functools.partial(self.tags.tagged, context.project_id)
        return Caller(
            context, services, self.aliases, tagged, confined, known=self.history.uuids
        )
