"""A cell that holds none of a project's live servers does not stop that project."""

import pytest

from nova_tags import client
from nova_tags.model import times
from tests.support import faults
from tests.support.cloud import aws_filters, ec2_error, ec2_id, unique


@pytest.mark.disruptive
def test_a_down_cell_stops_only_what_depends_on_it(cloud, sandbox, project, stranger):
    admin, start = cloud.admin.sdk.compute, times.now()
    flavor = admin.create_flavor(name=unique(), vcpus=10_000_000, ram=1, disk=1).id
    healthy, neighbour = (u.create_server({'k': 'v'}) for u in (project, stranger))
    deleted, failed = (
        user.create_server({'k': 'v'}, wait=False, flavorRef=flavor)
        for user in (project, stranger)
    )
    project.wait_for_server(deleted, 'ERROR')
    stranger.wait_for_server(failed, 'ERROR')
    admin.delete_flavor(flavor)
    project.delete_server(deleted)
    draft = {'resource_types': ['instance'], 'keys': {'owner': {'required': True}}}

    def instances(user, **arguments):
        found = user.ec2.describe_instances(**arguments)['Reservations']
        return [each['Instances'][0]['InstanceId'] for each in found]

    with faults.cell0_down(sandbox):
        by_tag = {'Filters': aws_filters({'tag:k': 'v'})}
        for arguments in [{}, by_tag, {'InstanceIds': [healthy]}]:
            assert instances(project, **arguments) == [ec2_id(healthy)]
        assert len(project.ec2.describe_tags()['Tags']) == 1
        tagging = project.aws('resourcegroupstaggingapi')
        assert len(tagging.get_resources()['ResourceTagMappingList']) == 1
        assert [v.resource_id for v in project.tags.compliance(draft=draft)] == [
            healthy
        ]
        unowned = project.tags.servers(client.Selector(not_keys=['owner']))
        assert [each['id'] for each in unowned] == [healthy]
        assert 'v' in [row.value for row in project.tags.usage('k', start).rows]

        assert instances(stranger, InstanceIds=[neighbour]) == [ec2_id(neighbour)]
        assert ec2_error(stranger.ec2.describe_instances)[1] == 'Unavailable'
        terminate = project.ec2.terminate_instances
        assert ec2_error(terminate, InstanceIds=[deleted])[1] == 'Unavailable'
