import collections
import re

from tests.support import stacks
from tests.support.stacks import GROUP_NAME, Stack, hot, resource, user_tags


def scaling(tags=None, user_data='1', rolling=False, **properties):
    group = stacks.scaling_group(tags, **properties)
    if rolling:
        policy = {'MinInstancesInService': 1, 'MaxBatchSize': 1}
        group['update_policy'] = {'AutoScalingRollingUpdate': policy}
    return hot(
        {
            'launch': stacks.launch_configuration(UserData=user_data),
            'group': group,
            'up': stacks.scaling_policy(),
        },
        {'ref': {'get_resource': 'group'}, 'up': {'get_attr': ['up', 'AlarmUrl']}},
    )


def fixed(size, zones, tags=None):
    group = resource(
        'OS::Heat::InstanceGroup',
        LaunchConfigurationName={'get_resource': 'launch'},
        AvailabilityZones=zones,
        Size=size,
        Tags=tags,
    )
    return hot(
        {'launch': stacks.launch_configuration(), 'group': group},
        {
            'name': {'get_attr': ['group', 'GroupName']},
            'addresses': {'get_attr': ['group', 'InstanceList']},
        },
    )


def zones(stack):
    servers = stack.members('group').values()
    return {
        each: stack.user.server(each)['OS-EXT-AZ:availability_zone'] for each in servers
    }


def common_tags(stack):
    """Return the tags of the group's members, which must be the same on each."""
    first, *others = (
        stack.user.tags.get('instance', each)
        for each in stack.members('group').values()
    )
    assert others
    assert all(each == first for each in others)
    return first


def test_every_member_has_the_same_tags_through_scaling_and_rolling_updates(project):
    tags = [
        {'Key': 'default', 'Value': 1},
        {'Key': 'yes', 'Value': True, 'PropagateAtLaunch': 'true'},
        {'Key': 'no', 'Value': 'x', 'PropagateAtLaunch': False},
    ]
    stack = Stack(project, scaling(tags, rolling=True))
    stacks.signal(stack.output('up'))
    stack.wait_for_size('group', 2)
    metering = dict.fromkeys(
        ['metering.groupname', 'metering.AutoScalingGroupName'], stack.output('ref')
    )
    expected = common_tags(stack)
    assert re.fullmatch(f'{stack.name}-group-[a-z0-9]+', expected[GROUP_NAME])
    assert expected == {
        'default': '1',
        'yes': 'true',
        GROUP_NAME: expected[GROUP_NAME],
        **metering,
        **stack.automatic_tags('group'),
    }
    before = zones(stack)
    assert [project.server(each)['metadata'] for each in before] == [metering] * 2

    stack.update(scaling(tags, user_data='2', rolling=True))
    after = zones(stack)
    assert not before.keys() & after.keys()
    assert sorted(before.values()) == sorted(after.values()) == ['az1', 'az2']
    assert common_tags(stack) == expected
    assert [project.server(each)['metadata'] for each in after] == [metering] * 2
    stack.delete()


def test_running_members_take_new_tags_but_not_a_new_launch_configuration(project):
    stack = Stack(
        project, scaling({'a': '1', 'b': '1', 'metering.app': '1'}, MinSize=2)
    )
    members = stack.members('group')
    for each in members.values():
        project.tags.update('instance', each, {'theirs': 'x'})
    changed = [
        {'Key': 'a', 'Value': '2'},
        {'Key': 'b', 'Value': '1', 'PropagateAtLaunch': False},
    ]
    stack.update(scaling(changed, user_data='2', MinSize=2))
    assert stack.members('group') == members
    ref = stack.output('ref')
    metering = {'metering.groupname': ref, 'metering.AutoScalingGroupName': ref}
    assert user_tags(common_tags(stack)) == {'a': '2', 'theirs': 'x', **metering}
    assert [project.server(each)['metadata'] for each in members.values()] == [
        metering
    ] * 2


def test_a_group_stays_spread_as_it_grows_and_shrinks_and_moves_no_one(project):
    stack = Stack(project, fixed(2, ['az1'], [{'Key': 'a', 'Value': '1'}]))
    first = zones(stack)
    assert list(first.values()) == ['az1', 'az1']
    assert user_tags(common_tags(stack)) == {
        'a': '1',
        'metering.groupname': stack['group'],
    }
    assert stack.warnings('group') == []

    stack.update(fixed(4, ['us-east-1a', 'az1', ' az2']))
    grown = zones(stack)
    assert first.items() <= grown.items()
    assert collections.Counter(grown.values()) == {'az1': 2, 'az2': 2}
    assert common_tags(stack)[stacks.LOGICAL_ID] == 'group'
    (warning,) = stack.warnings('group')
    assert 'us-east-1a' in warning

    stack.update(fixed(2, ['az1', 'az2']))
    shrunk = zones(stack)
    assert shrunk.items() < grown.items()
    assert sorted(shrunk.values()) == ['az1', 'az2']
    assert stack.output('name') == common_tags(stack)[GROUP_NAME]
    assert len(stack.output('addresses').split(',')) == 2


def test_with_only_junk_zones_nova_chooses(project):
    stack = Stack(project, fixed(1, ['nova']))
    assert len(zones(stack)) == 1
    assert 'Nova will choose' in stack.warnings('group')[0]


def test_repairing_drift_keeps_a_group_at_its_size(project):
    stack = Stack(project, scaling({'a': '1'}))
    stacks.signal(stack.output('up'))
    stack.wait_for_size('group', 2)
    members = stack.members('group')
    project.tags.update('instance', min(members.values()), {'a': None})
    stack.check()
    stack.update(converge=True)
    assert stack.members('group') == members
    assert common_tags(stack)['a'] == '1'


def test_members_of_native_groups_name_the_group_and_nested_templates_themselves(
    project,
):
    member = stacks.security_group()

    def native(each):
        return resource(
            'OS::Heat::AutoScalingGroup', min_size=1, max_size=1, resource=each
        )

    stack = Stack(
        project,
        hot(
            {
                'scaled': native(stacks.server()),
                'counted': stacks.resource_group(1, stacks.resource_group(1, member)),
                'templated': native({'type': 'member.yaml'}),
            }
        ),
        files={'member.yaml': hot({'inner': member})},
        tags='team=blue',
    )

    def only_member(group_id):
        (found,) = project.heat.resources.list(group_id)
        return found.physical_resource_id

    def stack_name(stack_id):
        return project.heat.stacks.get(stack_id).stack_name

    assert project.tags.get('instance', only_member(stack['scaled'])) == {
        **stack.automatic_tags('scaled'),
        GROUP_NAME: stack_name(stack['scaled']),
        'team': 'blue',
    }
    assert project.tags.get(
        'security-group', only_member(only_member(stack['counted']))
    ) == {
        **stack.automatic_tags('counted'),
        'team': 'blue',
    }
    nested = only_member(stack['templated'])
    tags = project.tags.get('security-group', only_member(nested))
    assert tags.pop(stacks.STACK_ID).endswith(f'/{stack_name(nested)}/{nested}')
    assert tags == {
        stacks.ROOT_STACK_NAME: stack.name,
        stacks.ROOT_STACK_ID: stack.automatic_tags('')[stacks.STACK_ID],
        stacks.STACK_NAME: stack_name(nested),
        stacks.LOGICAL_ID: 'inner',
        GROUP_NAME: stack_name(stack['templated']),
        'team': 'blue',
    }

    stack.update(tags='team=red')
    assert [tag.value for tag in project.tags.list(key='team')] == ['red'] * 3
