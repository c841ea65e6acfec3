"""Each page says so when the API is down or not installed."""

import contextlib
import socket
import sqlite3
import types
from unittest import mock

import pytest
import webob.exc
from openstack_dashboard.api import base, keystone

from tests.unit_dashboard.browsing import ADMIN_PANEL, PANEL, text_of

_PAGES = [
    '',
    'download/',
    'upload/',
    'compliance/',
    'policies/',
    'policies/create/',
    'overview/',
    'lifecycle/',
    'usage/',
    'usage/budgets/',
    'history/',
]


@contextlib.contextmanager
def _refusing_connections(cloud):
    with socket.socket() as not_listening:
        not_listening.bind(('127.0.0.1', 0))
        _, port = not_listening.getsockname()
        with mock.patch.object(base, 'url_for', lambda *_: f'http://127.0.0.1:{port}'):
            yield


def _not_installed(cloud):
    return mock.patch.object(cloud, '_filter', webob.exc.HTTPNotFound())


@contextlib.contextmanager
def _tag_table_missing(cloud):
    with contextlib.closing(sqlite3.connect(cloud.database_file)) as database:
        database.execute('ALTER TABLE ec2_tags RENAME TO away')
        try:
            yield
        finally:
            database.execute('ALTER TABLE away RENAME TO ec2_tags')


def _open_tab(user, server):
    instance = types.SimpleNamespace(id=server, status='ACTIVE')
    user.open_tab('project.instances.tabs.InstanceDetailTabs', PANEL, instance=instance)


@pytest.mark.parametrize(
    ('outage', 'why'),
    [
        (_refusing_connections, 'not answering'),
        (_not_installed, 'does not have the nova-tags extension'),
    ],
)
def test_every_page_gives_the_cause(visit, cloud, project, outage, why):
    server = project.create_server({'env': 'dev'})
    user = visit(project)
    with outage(cloud):
        for path in [*_PAGES, f'resource/instance/{server}/']:
            user.go(PANEL + path)
            user.sees(why)
        for path in ('completions/', 'launch/'):
            response = user.client.get(PANEL + path)
            assert response.status_code == 400
            assert why in response.json()['problem']
        _open_tab(user, server)
        user.sees(why)


def test_a_failing_database_is_reported(visit, cloud, project):
    server = project.create_server({'env': 'dev'})
    user = visit(project)
    _open_tab(user, server)
    user.fill('env', 'typed')
    with _tag_table_missing(cloud):
        assert 'The tag database is not available' in user.save()
        _open_tab(user, server)
        user.sees('The tag database is not available')
        user.go(PANEL)
        user.sees('The tag database is not available')


def test_a_failed_apply_links_to_what_was_done(visit, cloud, project):
    project.create_server()
    user = visit(project)
    user.follow('Edit All Matching')
    user.fill('Key', 'typed')
    with _refusing_connections(cloud):
        user.follow('Preview')
    assert user.field('Key').value == 'typed'
    user.follow('Preview')
    with _refusing_connections(cloud):
        user.follow('Apply')
    user.sees('not answering', 'See what was changed before that')


def test_projects_go_by_id_without_keystone(visit, cloud, project):
    project.create_server({project.name: 'x'})
    with mock.patch.object(keystone, 'tenant_list', side_effect=OSError):
        admin = visit(cloud.admin, ADMIN_PANEL + 'history/')
    assert project.project_id in text_of(admin.row(project.name))
