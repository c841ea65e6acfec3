"""Nova marks a server that it is asked to delete, and leaves that if it fails."""

import pytest

from nova_tags import client
from tests.support import clones
from tests.support.cloud import ec2_id


@pytest.mark.parametrize(
    ('vm_state', 'task_state', 'state'),
    [('error', None, 'running'), ('active', 'deleting', 'shutting-down')],
)
def test_a_server_that_is_not_deleted_yet_is_still_there(
    sandbox, project, vm_state, task_state, state
):
    original = project.create_server()
    (server,) = clones.clone(sandbox, original, 1, queued_for_delete=True)
    project.delete_server(original)
    with clones.nova_database(sandbox, 'main') as cell:
        cell.execute(
            'UPDATE instances SET vm_state = ?, task_state = ? WHERE uuid = ?',
            [vm_state, task_state, server],
        )
    project.tags.update('instance', ec2_id(server), {'k': 'v'})
    (reservation,) = project.ec2.describe_instances(MaxResults=1)['Reservations']
    assert [each['State']['Name'] for each in reservation['Instances']] == [state]
    assert [tag.resource_id for tag in project.tags.list()] == [server]
    assert [each.resource_id for each in project.tags.resources('instance')] == [server]
    unowned = project.tags.servers(client.Selector(not_keys=['owner']))
    assert [each['id'] for each in unowned] == [server]
