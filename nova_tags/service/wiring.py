"""Builds the service, for the paste factories, the healthcheck and the commands."""

import datetime
import functools
from collections.abc import Sequence
from pathlib import Path

from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import metrics, policy
from nova_tags.backends import cloud, mail, notifications, nova
from nova_tags.model.regions import RegionMark
from nova_tags.service import Service
from nova_tags.service.access import Access
from nova_tags.service.adoption import Adoption
from nova_tags.service.authentication import Authentication
from nova_tags.service.background import PeriodicTask
from nova_tags.service.bills import BillService
from nova_tags.service.bound_projects import BoundProjects
from nova_tags.service.budgets import BudgetService
from nova_tags.service.compliance import ComplianceService
from nova_tags.service.directory import Directory
from nova_tags.service.expiring import Expiring
from nova_tags.service.guards import Guards
from nova_tags.service.guest_access import GuestAccessService
from nova_tags.service.history import HistoryService
from nova_tags.service.inheritance import Inheritance
from nova_tags.service.inventory import Inventory
from nova_tags.service.job_runs import JobRuns
from nova_tags.service.launch_admission import LaunchAdmission
from nova_tags.service.launches import Launches
from nova_tags.service.ledger_reader import LedgerReader
from nova_tags.service.lifecycle import LifecycleService
from nova_tags.service.lifecycle_plans import Planner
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
from nova_tags.spool import Spool
from nova_tags.store import database
from nova_tags.store.bills import BillStore
from nova_tags.store.budgets import BudgetStore
from nova_tags.store.guest_access import GuestAccessStore
from nova_tags.store.history import HistoryStore
from nova_tags.store.jobs import JobStore
from nova_tags.store.known_ids import KnownIds
from nova_tags.store.launches import LaunchStore
from nova_tags.store.ledger import LedgerStore
from nova_tags.store.notices import NoticeStore
from nova_tags.store.policies import PolicyStore
from nova_tags.store.rates import RateStore
from nova_tags.store.regions import Region
from nova_tags.store.resources import ResourceStore
from nova_tags.store.sources import SourceStore
from nova_tags.store.steps import StepStore
from nova_tags.store.tags import TagStore

# Seconds between two searches for the work that requests have left behind.
_CATCH_UP_INTERVAL = 5


@functools.cache
def from_nova_conf() -> Service:
    """Build one for the process, so that its endpoints share their connections."""
    conf = cfg.CONF
    options.register(conf)
    if directory := conf[options.GROUP].metrics_directory:
        metrics.enable(directory)
    return build(conf)


def for_command(files: Sequence[str], directories: Sequence[str]) -> Service:
    """Build one outside nova-api, from these configuration files."""
    nova.configure(files, directories)
    options.register(cfg.CONF)
    return build(cfg.CONF)


def polling_database(conf: cfg.ConfigOpts) -> database.Database:
    """Return the database in which this process watches for new policies.

    If that is Nova's API database, it is read through Nova's own connections. Then a
    process that can create a server can also tell which projects are bound.
    """
    db = database.Database.from_config(conf, is_quiet=True)
    if not conf[options.DATABASE_GROUP].connection:
        db.use_engine(nova.api_engine)
    return db


def build(conf: cfg.ConfigOpts) -> Service:
    settings, connections = conf[options.GROUP], cloud.Cloud(conf)
    db = database.Database.from_config(conf, threads=connections.threads)

    def region() -> RegionMark:
        return RegionMark(connections.region, nova.oldest_cell_uuid())

    tag_store = TagStore(db, region)
    policy_store = PolicyStore(db)
    history_store = HistoryStore(db)
    guest_store = GuestAccessStore(db, region)
    known_ids = KnownIds(db)
    spool = Path(settings.spool_directory)

    access = Access(policy.Enforcer(conf))
    source_store = SourceStore(db)
    job_runs = JobRuns(JobStore(db, nova.oldest_cell_uuid))
    directory = Directory(connections)
    publisher = notifications.Publisher(conf)
    writer = Writer(tag_store, policy_store, publisher, directory)
    bound = BoundProjects(lambda: PolicyStore(polling_database(conf)), spool)
    launches = Launches(
        LaunchStore(db), Spool(spool / 'launches'), tag_store, writer, bound
    )
    string_tags = StringTags(
        access, writer, history_store, Spool(spool / 'strings'), bound
    )
    tags = TagService(access, tag_store, writer)
    inventory = Inventory(access, tags, tag_store)
    history = HistoryService(access, history_store, tag_store, directory)
    own_region = Region(db, nova.cell_uuids)
    ledger_store, rate_store = LedgerStore(db, own_region), RateStore(db, own_region)
    max_interval = datetime.timedelta(seconds=settings.max_meter_interval)
    metering = Metering(ledger_store, own_region, max_interval)
    reader = LedgerReader(ledger_store, metering, tag_store, history_store, history)
    notice_store, step_store = NoticeStore(db, own_region), StepStore(db)
    notices = Notices(notice_store, publisher, mail.Mailer(conf), directory)
    policies = PolicyService(
        access, policy_store, directory, job_runs, notices.has_channel
    )
    guards = Guards(access, policy_store, tag_store, bound)
    planner = Planner(policy_store, tag_store, source_store, notice_store, guards)
    costly_calls = settings.costly_calls_per_project or max(1, connections.threads // 2)

    def catch_up() -> None:
        # Launches first: a string that has been removed since takes its tag along.
        launches.finish_pending()
        string_tags.follow_pending()

    return Service(
        conf=conf,
        threads=connections.threads,
        authentication=Authentication(connections, known_ids),
        access=access,
        throttle=Throttle(costly_calls, settings.max_matching_steps),
        tags=tags,
        inventory=inventory,
        policies=policies,
        compliance=ComplianceService(policies, inventory, directory),
        history=history,
        undo=UndoService(access, history_store, tag_store, writer),
        usage=UsageService(access, reader, rate_store, directory),
        bills=BillService(
            access,
            reader,
            rate_store,
            BillStore(db, own_region),
            directory,
            settings.cloud_name,
        ),
        budgets=BudgetService(
            access, reader, rate_store, BudgetStore(db, own_region), directory
        ),
        guards=guards,
        lifecycle=LifecycleService(
            access, policy_store, planner, step_store, tags, job_runs, tag_store
        ),
        expiring=Expiring(
            planner,
            source_store,
            step_store,
            notices,
            writer,
            settings.max_expiry_deletions,
        ),
        scheduling=Scheduling(planner, source_store, step_store),
        metering=metering,
        notices=notices,
        guest_access=GuestAccessService(access, guest_store, tag_store),
        launch_admission=LaunchAdmission(conf, access, policy_store, bound, writer),
        launches=launches,
        snapshot_tags=SnapshotTags(access, tags, writer),
        string_tags=string_tags,
        metadata_tags=MetadataTags(access, policy_store, tag_store, writer, bound),
        job_runs=job_runs,
        adoption=Adoption(policy_store, source_store, history_store, writer),
        inheritance=Inheritance(policy_store, tag_store, source_store, writer),
        operator=OperatorService(
            ResourceStore(db, region), guest_store, known_ids, source_store
        ),
        writer=writer,
        check_database=tag_store.ping,
        periodic_tasks=[
            bound.task,
            PeriodicTask('catch-up', _CATCH_UP_INTERVAL, catch_up),
        ],
    )
