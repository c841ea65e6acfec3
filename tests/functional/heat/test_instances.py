import pytest

from tests.support import faults, stacks
from tests.support.cloud import aws_filters, ec2_id
from tests.support.stacks import Stack, hot, instance, user_tags


def one(tags=None, **properties):
    return hot(
        {'box': instance(tags, **properties)},
        {'zone': {'get_attr': ['box', 'AvailabilityZone']}},
    )


def actions(user, server):
    listed = user.compute.get(f'/servers/{server}/os-instance-actions').json()
    return [each['action'] for each in listed['instanceActions']]


def test_an_instance_boots_tagged_and_a_member_can_delete_it(project):
    stack = Stack(project, one({'env': 'prod', 'metering.app': 'shop'}))
    assert stack.tags('box') == {
        'env': 'prod',
        'metering.app': 'shop',
        **stack.automatic_tags('box'),
    }
    server = project.server(stack['box'])
    assert server['metadata'] == {'metering.app': 'shop'}
    assert list(server['addresses']) == ['private']
    assert stack.output('zone') == server['OS-EXT-AZ:availability_zone']
    found = project.ec2.describe_instances(
        Filters=aws_filters({f'tag:{stacks.STACK_NAME}': stack.name})
    )
    assert found['Reservations'][0]['Instances'][0]['InstanceId'] == ec2_id(
        server['id']
    )
    stack.delete()
    assert not list(project.tags.list())


def test_a_member_can_change_the_subnet_and_delete_leaving_no_port(cloud, project):
    network = project.sdk.network.create_network(name='own')
    own = project.sdk.network.create_subnet(
        network_id=network.id, cidr='10.3.0.0/24', ip_version=4
    )
    stack = Stack(project, one(SubnetId=cloud.subnet))
    server = stack['box']
    stack.update(one(SubnetId=own.id))
    assert list(project.server(server)['addresses']) == ['own']
    stack.delete()
    assert not list(project.sdk.network.ports(project_id=project.project_id))


def test_tags_change_in_place_and_leave_other_peoples_alone(project):
    stack = Stack(
        project,
        one(
            {
                'stays': '1',
                'changes': '1',
                'goes': '1',
                'metering.a': '1',
                'metering.b': '1',
            }
        ),
    )
    server = stack['box']
    project.tags.update('instance', server, {'theirs': 'x'})
    project.sdk.compute.set_server_metadata(server, note='x')

    stack.update(one({'stays': '1', 'changes': '2', 'comes': '2', 'metering.a': '2'}))
    assert user_tags(stack.tags('box')) == {
        'stays': '1',
        'changes': '2',
        'comes': '2',
        'metering.a': '2',
        'theirs': 'x',
    }
    assert project.server(server)['metadata'] == {'metering.a': '2', 'note': 'x'}

    stack.update(one())
    assert project.tags.get('instance', server) == {
        'theirs': 'x',
        **stack.automatic_tags('box'),
    }
    assert project.server(server)['metadata'] == {'note': 'x'}
    assert (stack['box'], actions(project, server)) == (server, ['create'])


def test_functions_numbers_and_booleans_become_text(project):
    template = """
        HeatTemplateFormatVersion: '2012-12-12'
        Parameters: {Flag: {Type: Boolean, Default: false}}
        Resources:
          other: {Type: OS::Heat::Value, Properties: {value: late}}
          box:
            Type: AWS::EC2::Instance
            Properties:
              ImageId: F19-x86_64
              InstanceType: m1.small
              Tags:
                - {Key: arn, Value: {Ref: 'AWS::StackId'}}
                - {Key: {'Fn::GetAtt': [other, value]}, Value: {Ref: Flag}}
                - {Key: 2026, Value: 1.5}
                - {Key: backup, Value: true}
                - {Key: zero, Value: 0}
                - {Key: day, Value: 2026-01-31}
                - {Key: blank, Value: ''}
    """
    stack = Stack(project, template)
    assert user_tags(stack.tags('box')) == {
        'arn': f'arn:openstack:heat::{project.project_id}:stacks/{stack.path}',
        'late': 'false',
        '2026': '1.5',
        'backup': 'true',
        'zero': '0',
        'day': '2026-01-31',
        'blank': '',
    }


def test_a_rollback_restores_the_templates_tags_only(project):
    stack = Stack(project, one({'a': '1', 'metering.m': '1'}))
    server = stack['box']
    project.tags.update('instance', server, {'theirs': 'x'})
    failing = one({'b': '2', 'metering.m': '2'})
    failing['resources']['bomb'] = {
        **stacks.resource('OS::Heat::TestResource', fail=True),
        'depends_on': 'box',
    }
    stack.update(failing, 'ROLLBACK_COMPLETE', disable_rollback=False)
    assert user_tags(project.tags.get('instance', server)) == {
        'a': '1',
        'metering.m': '1',
        'theirs': 'x',
    }
    assert project.server(server)['metadata'] == {'metering.m': '1'}


def test_a_tag_that_has_no_room_is_written_by_a_later_update(project):
    stack = Stack(project, one({'a': '1'}))
    server = stack['box']
    theirs = {f'theirs{n}': '' for n in range(49)}
    project.tags.update('instance', server, theirs)
    stack.update(one({'b': '2', 'c': '3'}))
    assert 'at most 50 tags' in stack.warnings('box')[0]
    assert user_tags(stack.tags('box')) == {**theirs, 'c': '3'}
    project.tags.update('instance', server, {'theirs0': None})
    stack.update()
    assert (stack['box'], stack.tags('box')['b']) == (server, '2')


def test_the_zone_is_honoured_and_a_replacement_gets_all_its_tags(project):
    tags = {'a': '1', 'metering.m': '1'}
    stack = Stack(project, one(tags, AvailabilityZone='az1'))
    first = stack['box']
    assert stack.output('zone') == 'az1'
    stack.update(one(tags, AvailabilityZone='az2'))
    assert stack['box'] != first
    assert (
        stack.output('zone')
        == project.server(stack['box'])['OS-EXT-AZ:availability_zone']
        == 'az2'
    )
    assert stack.tags('box') == {**tags, **stack.automatic_tags('box')}


def test_an_unknown_zone_is_named_with_the_real_ones(project):
    stack = Stack(project, one(AvailabilityZone='us-east-1a'), 'CREATE_FAILED')
    assert '"us-east-1a" is not available. Use one of: az1, az2' in stack.reason


def test_check_reports_drift_and_converge_repairs_it(project):
    tags = {'a': '1', 'b': '2', 'metering.m': '3'}
    stack = Stack(project, one(tags))
    server = stack['box']
    project.tags.update('instance', server, {'theirs': 'x'})
    stack.check()

    def drift():
        project.tags.update('instance', server, {'a': 'changed', 'b': None})
        project.sdk.compute.delete_server_metadata(server, ['metering.m'])

    drift()
    stack.update(converge=True)
    assert user_tags(stack.tags('box')) == {**tags, 'theirs': 'x'}

    drift()
    stack.check()
    assert "outside Heat: 'a', 'b'." in stack.status_reason('box')
    assert "metadata differ: 'metering.m'" in stack.status_reason('box')
    stack.update(converge=True)
    assert user_tags(project.tags.get('instance', server)) == {**tags, 'theirs': 'x'}
    assert project.server(server)['metadata'] == {'metering.m': '3'}
    stack.check()


def test_an_unhealthy_server_is_still_replaced(project):
    stack = Stack(project, one({'a': '1'}))
    server = stack['box']
    project.heat.resources.mark_unhealthy(stack.path, 'box', True, 'broken')
    stack.update()
    assert stack['box'] != server


@pytest.mark.restarts_heat
def test_without_a_default_network_there_must_be_only_one(sandbox, project):
    with faults.reconfigured(sandbox, 'heat', settings='default_network =\n'):
        project.sdk.network.create_network(name='has-no-subnet')
        stack = Stack(project, one())
        assert list(project.server(stack['box'])['addresses']) == ['private']

        second = project.sdk.network.create_network(name='second')
        project.sdk.network.create_subnet(
            network_id=second.id, cidr='10.3.0.0/24', ip_version=4
        )
        reason = Stack(project, one(), 'CREATE_FAILED').reason
        assert f'private ({project.cloud.network}), second ({second.id})' in reason
