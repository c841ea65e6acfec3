import json
import socket

import pytest

from tests.support import faults
from tests.support.cloud import aws_tags, ec2_error, ec2_id, wait_for

pytestmark = pytest.mark.disruptive


def test_each_change_is_announced_once(sandbox, project):
    first, second = project.create_ports(2)
    kind = 'network-interface'

    def announced():
        lines = sandbox.log_file('nova').read_text().splitlines()
        ours = (
            each
            for each in lines
            if 'notification.ec2_tags.update' in each and project.project_id in each
        )
        return [json.loads(each[each.index('{') :])['payload'] for each in ours]

    with faults.reconfigured(sandbox, 'nova', settings='notification_driver = log\n'):
        native = project.compute.patch(
            f'/os-ec2-tags/{kind}/{first}', json={'tags': {'a': '1'}}
        )
        both = [ec2_id(each, kind) for each in (first, second)]
        ec2_error(
            project.ec2.create_tags,
            Resources=[*both, 'i-fffffff0'],
            Tags=aws_tags({'no': ''}),
        )
        answer = project.ec2.create_tags(Resources=both, Tags=aws_tags({'a': '1'}))
        project.with_service_token().update(kind, first, {'a': None, 'aws:b': '2'})
        wait_for(lambda: any(each['service_user_id'] for each in announced()))

    events = announced()
    assert [(e['resource_id'], e['before'], e['after']) for e in events] == [
        (first, {}, {'a': '1'}),
        (second, {}, {'a': '1'}),
        (first, {'a': '1'}, {'aws:b': '2'}),
    ]
    assert [each['request_id'] for each in events[:2]] == [
        native.headers['x-openstack-request-id'],
        answer['ResponseMetadata']['RequestId'],
    ]
    assert {(e['user_id'], e['project_id'], e['resource_type']) for e in events} == {
        (project.sdk.current_user_id, project.project_id, kind)
    }
    assert events[0]['changed_at'] < events[2]['changed_at']


def test_a_broker_that_never_answers_holds_up_no_write(sandbox, project):
    (port,) = project.create_ports(1)
    with socket.create_server(('127.0.0.1', 0)) as broker:
        settings = (
            'notification_driver = messagingv2\n'
            f'notification_transport_url = rabbit://127.0.0.1:{broker.getsockname()[1]}/\n'
        )
        with faults.reconfigured(sandbox, 'nova', settings=settings):
            project.sdk.session.timeout = 30
            for value in 'abc':
                assert project.tags.update('network-interface', port, {'k': value}) == {
                    'k': value
                }
            broker.settimeout(30)
            with broker.accept()[0] as connection:
                assert connection.recv(4) == b'AMQP'
