"""Scaling never depends on a label, and never stops silently."""

import pytest

from tests.support import faults, stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, resource, security_group

KIND = 'security-group'


def native(member, size=2):
    def policy(step):
        return resource(
            'OS::Heat::ScalingPolicy',
            auto_scaling_group_id={'get_resource': 'group'},
            adjustment_type='change_in_capacity',
            scaling_adjustment=step,
        )

    group = resource(
        'OS::Heat::AutoScalingGroup', min_size=size, max_size=9, resource=member
    )
    return hot({'group': group, 'up': policy(1), 'down': policy(-1)})


def scale(stack, policy='up'):
    """Send a signal, and wait until it has been acted on."""
    stack.scale(policy)
    return set(stack.members('group').values())


@pytest.mark.parametrize('nested', [False, True], ids=['plain', 'nested'])
def test_a_group_whose_tags_have_drifted_scales_and_keeps_its_members(project, nested):
    member = security_group({'a': '1'})
    files = {'member.yaml': hot({'inner': member})}
    stack = Stack(
        project, native({'type': 'member.yaml'} if nested else member), files=files
    )
    first, group = set(stack.members('group').values()), stack['group']
    changed = next(project.tags.list(key='a')).resource_id
    project.tags.update(KIND, changed, {'a': 'by hand'})
    stack.check()

    grown = scale(stack)
    assert first < grown and len(grown) == 3
    stack.update()
    assert (stack['group'], set(stack.members('group').values())) == (group, grown)
    assert [tag.value for tag in project.tags.list(key='a')] == ['1'] * 3


def test_a_member_that_is_full_holds_up_no_signal(project):
    stack = Stack(project, native(security_group({'a': '1'}), size=1))
    (full,) = stack.members('group').values()
    project.tags.update(KIND, full, {f'theirs{n}': '' for n in range(49)})
    stack.update(native(security_group({'a': '1', 'b': '2'}), size=1))
    grown = scale(stack)
    assert full in grown and len(grown) == 2


@pytest.mark.disruptive
def test_members_made_while_the_tag_api_is_down_count(sandbox, project):
    stack = Stack(project, native(security_group({'a': '1'}), size=1))
    with faults.tag_table_missing(sandbox):
        scale(stack)
        assert len(three := scale(stack)) == 3
    assert len(two := scale(stack, 'down')) == 2 and two < three
    stack.update()
    assert {tag.resource_id for tag in project.tags.list(key='a')} == two


@pytest.mark.disruptive
def test_a_server_whose_tags_cannot_be_stored_is_made_all_the_same(cloud, project):
    template = hot({'box': stacks.instance(SubnetId=cloud.subnet)})
    with faults.tag_writes_failing(cloud.sandbox):
        stack = Stack(project, template)
    (only,) = project.sdk.compute.servers()
    assert (only.id, list(only.addresses)) == (stack['box'], ['private'])
    stack.update()
    tagged = project.tags.list(key=stacks.LOGICAL_ID)
    assert sorted(e.resource_type for e in tagged) == ['instance', 'network-interface']


@pytest.mark.parametrize('size', [0, 1])
def test_a_group_outlives_another_stacks_launch_configuration(project, size):
    def offering(flavor):
        launch = stacks.launch_configuration(InstanceType=flavor)
        return hot({'it': launch}, {'it': {'get_resource': 'it'}})

    source = Stack(project, offering('m1.large'))
    group = stacks.scaling_group(
        LaunchConfigurationName=source.output('it'), MinSize=size
    )
    stack = Stack(project, hot({'group': group, 'up': stacks.scaling_policy()}))
    source.update(offering('m1.small'))
    stack.check()
    assert len(scale(stack)) == size + 1
    found = project.ec2.describe_instances()['Reservations']
    assert {each['Instances'][0]['InstanceType'] for each in found} == {'m1.large'}
    assert ['last known' in each for each in stack.warnings('group')] == [True, True]


def test_a_signal_that_fails_leaves_an_event(project):
    stack = Stack(
        project, native(resource('OS::Heat::TestResource', fail=True), size=0)
    )
    project.heat.resources.signal(stack.path, 'up')
    assert 'scaling failed' in wait_for(lambda: stack.warnings('group'))[0]
