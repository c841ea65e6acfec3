"""Builds the service, for the paste factories, the healthcheck and the commands."""

import functools

from oslo_config import cfg

from nova_tags import conf as options
from nova_tags import metrics, policy
from nova_tags.backends import cloud, events
from nova_tags.service import Service
from nova_tags.service.access import Access
from nova_tags.service.births import Births
from nova_tags.service.compliance import ComplianceService
from nova_tags.service.guests import Guests
from nova_tags.service.history import HistoryService
from nova_tags.service.inventory import Inventory
from nova_tags.service.policies import PolicyService
from nova_tags.service.shares import Shares
from nova_tags.service.tags import TagService
from nova_tags.service.usage import UsageService
from nova_tags.service.writer import Writer
from nova_tags.store import database
from nova_tags.store.aliases import AliasStore
from nova_tags.store.guests import GuestStore
from nova_tags.store.history import HistoryStore
from nova_tags.store.policies import PolicyStore
from nova_tags.store.tags import TagStore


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
    store, policy_store, records = TagStore(db), PolicyStore(db), HistoryStore(db)
    access = Access(policy.Policy(conf))
    writer = Writer(store, policy_store, events.Publisher(conf))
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
        births=Births(conf, access, policy_store, tags),
        history=history,
        usage=UsageService(access, store, records, history),
        guests=Guests(access, GuestStore(db), store),
    )
