"""Builds the service, for the paste factories, the healthcheck and the commands."""

import functools
from pathlib import Path

from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import metrics, policy
from nova_tags.backends import cloud, events, nova
from nova_tags.model.regions import RegionMark
from nova_tags.service import Service
from nova_tags.service.access import Access
from nova_tags.service.background import PeriodicTask
from nova_tags.service.bound_projects import BoundProjects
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
from nova_tags.store import database
from nova_tags.store.aliases import AliasStore
from nova_tags.store.guests import GuestStore
from nova_tags.store.history import HistoryStore
from nova_tags.store.launches import LaunchStore
from nova_tags.store.policies import PolicyStore
from nova_tags.store.resources import ResourceStore
from nova_tags.store.spool import Spool
from nova_tags.store.tags import TagStore

# Seconds between two searches for the work that requests have left behind.
_CATCH_UP_INTERVAL = 5


@functools.cache
def from_nova_conf(is_serving: bool = True) -> Service:
    """Build one for the process, so that its endpoints share their connections."""
    conf = cfg.CONF
    options.register(conf)
    settings, connections = conf[options.GROUP], cloud.Cloud(conf)
    if settings.metrics_directory and is_serving:
        metrics.enable(settings.metrics_directory)
    costly_calls = settings.costly_calls_per_project or max(1, connections.threads // 2)
    db = database.Database.from_config(conf, threads=connections.threads)

    def region() -> RegionMark:
        return RegionMark(connections.region, nova.oldest_cell_uuid())

    store, policy_store = TagStore(db, region), PolicyStore(db)
    records = HistoryStore(db)
    access = Access(policy.Policy(conf))
    writer = Writer(
        store, ResourceStore(db, region), policy_store, events.Publisher(conf)
    )
    bound = BoundProjects(
        lambda: PolicyStore(database.Database.from_config(conf, is_quiet=True))
    )
    spool = Path(settings.spool_directory)
    launches = Launches(
        LaunchStore(db), Spool(spool / 'launches'), store, writer, bound
    )
    string_tags = StringTags(access, writer, records, Spool(spool / 'strings'), bound)

    def catch_up() -> None:
        # Launches first: a string that has been removed since takes its tag along.
        launches.finish_pending()
        string_tags.follow_pending()

    tags = TagService(access, store, writer)
    inventory = Inventory(access, tags)
    policies = PolicyService(access, policy_store)
    history = HistoryService(access, records, tags, writer)
    return Service(
        conf=conf,
        cloud=connections,
        shares=Shares(costly_calls, settings.max_matching_steps),
        aliases=AliasStore(db),
        access=access,
        writer=writer,
        tags=tags,
        inventory=inventory,
        policies=policies,
        compliance=ComplianceService(policies, inventory),
        launch_admission=LaunchAdmission(conf, access, policy_store, bound),
        launches=launches,
        history=history,
        usage=UsageService(access, store, records, history),
        guests=Guests(access, GuestStore(db, region), store),
        snapshot_tags=SnapshotTags(access, tags, writer),
        string_tags=string_tags,
        periodic_tasks=[
            bound.task,
            PeriodicTask('catch-up', _CATCH_UP_INTERVAL, catch_up),
        ],
    )
