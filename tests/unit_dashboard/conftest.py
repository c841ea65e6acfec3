"""Horizon's views, against the native API in this process.

Django's settings are global, so this suite needs a pytest process of its own.
"""

import os
import types

import django
import pytest
from keystoneauth1 import session

from tests.support import in_process

os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.unit_dashboard.settings'
django.setup()
pytest.register_assert_rewrite('tests.unit_dashboard.browsing')


@pytest.fixture(scope='package')
def cloud(tmp_path_factory):
    with in_process.running(tmp_path_factory.mktemp('cloud')) as running:
        yield running


@pytest.fixture(autouse=True)
def _forget_resources(cloud):
    """The admin's pages show every project, so each test starts with an empty cloud."""
    yield
    for provider in cloud.providers.values():
        provider.existing.clear()
    cloud.server_records.servers.clear()


@pytest.fixture
def manager(project):
    return project.colleague('manager')


@pytest.fixture
def visit(monkeypatch, project):
    """Log a user in, and open a page."""
    # These can be imported only once Django is set up.
    from openstack_auth import utils
    from openstack_dashboard.api import keystone, neutron

    from tests.unit_dashboard import browsing

    monkeypatch.setattr(utils, 'get_user', lambda request: request.META['test.user'])
    known = types.SimpleNamespace(id=project.project_id, name=project.project_name)
    monkeypatch.setattr(keystone, 'tenant_list', lambda request: ([known], False))
    # Horizon's own tabs ask this when their group is built.
    monkeypatch.setattr(neutron, 'is_extension_supported', lambda *_: False)

    def log_in(user, path=browsing.PANEL):
        visitor = browsing.Visitor(user)
        visitor.go(path)
        return visitor

    return log_in


@pytest.fixture
def cloud_policy_name(cloud):
    """A name for a policy of the cloud, which must not bind the next test."""
    yield 'of-the-cloud'
    for policy in cloud.admin.tags.policies():
        cloud.admin.tags.delete_policy(policy['name'])


@pytest.fixture
def api_calls(monkeypatch):
    """The URL of each request that is sent to an API."""
    urls = []
    send = session.Session.request

    def record(self, url, *arguments, **options):
        urls.append(url)
        return send(self, url, *arguments, **options)

    monkeypatch.setattr(session.Session, 'request', record)
    return urls
