"""Notifications through a real broker, to a listener such as billing would run."""

import pytest

from tests.support import faults, servers

pytestmark = pytest.mark.disruptive


def test_changes_made_while_the_broker_is_down_arrive_once_it_is_back(
    sandbox, project, tmp_path
):
    (port,) = project.create_ports(1)
    broker = servers.RabbitMQ(tmp_path)
    settings = (
        'notification_driver = messagingv2\n'
        f'notification_transport_url = {broker.url}\n'
    )

    def write(value):
        project.tags.update('network-interface', port, {'k': value})

    with faults.reconfigured(sandbox, 'nova', settings=settings):
        with broker.running(), broker.listening(port) as next_change:
            write('東京')
            first = next_change()
        for value in 'abc':
            write(value)
        with broker.running(), broker.listening(port) as next_change:
            write('d')
            later = [next_change() for _ in 'abcd']

    assert (first['resource_id'], first['before']) == (port, {})
    assert [(each['before']['k'], each['after']['k']) for each in later] == [
        ('東京', 'a'),
        ('a', 'b'),
        ('b', 'c'),
        ('c', 'd'),
    ]
