"""Notifications from uWSGI's workers, through RabbitMQ."""

import contextlib

import psutil
import pytest
from keystoneauth1 import adapter

from nova_tags import client
from tests.production import deployment
from tests.support import servers
from tests.support.cloud import aws_tags, wait_for

LOG = 'nova-api.log'


@pytest.fixture
def another_nova_api(sandbox, project, tmp_path):
    @contextlib.contextmanager
    def run(*options, settings='', **variables):
        """Yield a client of a nova-api that gets no other requests, and its master."""
        port, more = servers.free_port(), tmp_path / 'more.conf'
        more.write_text(settings)
        variables['OS_NOVA_CONFIG_FILES'] = f'api-paste.ini;nova.conf;{more}'
        log = tmp_path / LOG
        with deployment.uwsgi(sandbox, port, log, *options, **variables) as master:
            url = f'http://127.0.0.1:{port}/v2.1'
            compute = adapter.Adapter(project.sdk.session, endpoint_override=url)
            yield client.Client(compute), psutil.Process(master.pid)

    return run


def test_a_change_arrives_through_novas_own_broker(production, project):
    volume = project.create_volume()
    with production.broker.listening(volume) as next_change:
        project.ec2.create_tags(Resources=[volume], Tags=aws_tags({'k': '東京'}))
        change = next_change()
    assert (change['before'], change['after']) == ({}, {'k': '東京'})
    assert change['project_id'] == project.project_id


def test_under_eventlet_a_change_arrives_with_no_further_request(
    production, project, another_nova_api
):
    volume = project.create_volume()
    with (
        another_nova_api(OS_NOVA_DISABLE_EVENTLET_PATCHING='false') as (tags, master),
        production.broker.listening(volume) as next_change,
    ):
        tags.update('volume', volume, {'k': 'v'})
        assert next_change()['after'] == {'k': 'v'}
        # So the sender was a green thread.
        assert [worker.num_threads() for worker in master.children()] == [1]


def test_a_change_outlasts_an_outage_though_nova_would_not_retry(
    project, another_nova_api, tmp_path
):
    volume, broker = project.create_volume(), servers.RabbitMQ(tmp_path)
    settings = (
        f'[oslo_messaging_notifications]\ntransport_url = {broker.url}\nretry = 0\n'
        '[ec2_tags]\nnotification_topics = billing\n'
    )
    with another_nova_api('--threads=4', settings=settings) as (tags, _):
        tags.update('volume', volume, {'k': 'v'})
        wait_for(lambda: 'Connection refused' in (tmp_path / LOG).read_text())
        with broker.running(), broker.listening(volume, 'billing') as next_change:
            assert next_change()['after'] == {'k': 'v'}


def test_changes_go_to_the_versioned_topic_if_nova_fills_no_other(
    production, project, another_nova_api
):
    volume = project.create_volume()
    settings = '[notifications]\nnotification_format = versioned\n'
    with (
        another_nova_api('--threads=4', settings=settings) as (tags, _),
        production.broker.listening(volume, 'versioned_notifications') as next_change,
    ):
        tags.update('volume', volume, {'k': 'v'})
        assert next_change()['after'] == {'k': 'v'}
