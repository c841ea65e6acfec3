import types

import pytest
from oslo_config import cfg

from nova_tags import policy
from nova_tags.service import bound_projects
from nova_tags.service.access import Access
from nova_tags.service.compliance import ComplianceService
from nova_tags.service.directory import Directory
from nova_tags.service.history import HistoryService
from nova_tags.service.inventory import Inventory
from nova_tags.service.job_runs import JobRuns
from nova_tags.service.policies import PolicyService
from nova_tags.service.tags import TagService
from nova_tags.service.undo import UndoService
from nova_tags.service.writer import Writer
from nova_tags.store.history import HistoryStore
from nova_tags.store.jobs import JobStore
from nova_tags.store.policies import PolicyStore
from nova_tags.store.tags import TagStore


class Announcements(list):
    def publish(self, context, changes, changed_at):
        self += changes


@pytest.fixture
def announced():
    return Announcements()


@pytest.fixture
def store(tag_database):
    return TagStore(tag_database)


@pytest.fixture
def policy_store(tag_database):
    return PolicyStore(tag_database)


@pytest.fixture
def directory():
    return Directory(types.SimpleNamespace(login=None))


@pytest.fixture
def writer(store, policy_store, announced, directory):
    return Writer(store, policy_store, announced, directory)


@pytest.fixture
def access():
    conf = cfg.ConfigOpts()
    conf([], default_config_files=[], default_config_dirs=[])
    return Access(policy.Enforcer(conf))


@pytest.fixture
def tags(access, store, writer):
    return TagService(access, store, writer)


@pytest.fixture
def inventory(access, tags, store):
    return Inventory(access, tags, store)


@pytest.fixture
def waits(monkeypatch):
    """The seconds for which each policy's PUT would have waited for other workers."""
    asked = []
    clock = types.SimpleNamespace(sleep=asked.append)
    monkeypatch.setattr(bound_projects, 'time', clock)
    return asked


@pytest.fixture
def policies(access, policy_store, directory, tag_database, waits):
    jobs = JobRuns(JobStore(tag_database, lambda: None))
    return PolicyService(access, policy_store, directory, jobs)


@pytest.fixture
def compliance(policies, inventory, directory):
    return ComplianceService(policies, inventory, directory)


@pytest.fixture
def history(access, tag_database, store, directory):
    return HistoryService(access, HistoryStore(tag_database), store, directory)


@pytest.fixture
def undo(access, tag_database, store, writer):
    return UndoService(access, HistoryStore(tag_database), store, writer).undo
