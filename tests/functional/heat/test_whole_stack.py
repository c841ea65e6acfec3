"""All that a stack makes can be found by that stack, and nothing else can."""

import time

import pytest

from nova_tags.model import times
from tests.support import stacks
from tests.support.cloud import aws_filters, ec2_id
from tests.support.stacks import Stack, hot, resource, resource_group, server, user_tags

PORT = 'network-interface'
FROM_IMAGE = {'image': 'F19-x86_64', 'volume_size': 1}


def found_by(stack):
    """Return the users' tags on all that has the stack as its root, by type and id."""
    user, found = stack.user, {}
    for each in user.tags.list(key=stacks.ROOT_STACK_NAME, value=stack.name):
        tags = user.tags.get(each.resource_type, each.resource_id)
        found.setdefault(each.resource_type, {})[each.resource_id] = user_tags(tags)
    return found


def test_what_is_made_for_a_server_is_tagged_and_what_is_handed_in_is_not(
    cloud, project
):
    def template(propagate):
        native = server(
            image=None,
            ec2_tags={'own': '1'},
            propagate_ec2_tags_to_volumes=propagate,
            block_device_mapping_v2=[FROM_IMAGE, {'volume_id': disk, 'boot_index': -1}],
            networks=[
                {'port': port},
                {'subnet': cloud.subnet},
                {'network': cloud.network},
            ],
        )
        aws = stacks.instance(
            {'own': '2'},
            SubnetId=cloud.subnet,
            PropagateTagsToVolumeOnCreation=not propagate,
            BlockDeviceMappings=[
                {
                    'DeviceName': 'vdb',
                    'Ebs': {'SnapshotId': snapshot, 'VolumeSize': '1'},
                }
            ],
        )
        return hot({'native': native, 'aws': aws})

    def owners(volumes):
        return sorted(tags.get('own', '') for tags in volumes.values())

    disk = project.create_volume()
    snapshot = project.create_snapshot(disk)
    port = project.sdk.network.create_port(network_id=cloud.network).id
    stack = Stack(project, template(propagate=True), tags='env=prod')
    made = found_by(stack)
    assert made[PORT] == {
        each.id: {'env': 'prod'}
        for each in project.sdk.network.ports(project_id=project.project_id)
        if each.id != port
    }
    assert len(made[PORT]) == 3
    assert owners(made['volume']) == ['', '1'] and disk not in made['volume']

    # Attached since, and as nameless as what Nova makes.
    late = project.sdk.network.create_port(network_id=cloud.network).id
    project.sdk.compute.create_server_interface(stack['native'], port_id=late)
    stack.update(template(propagate=False), tags='env=test')
    now = found_by(stack)
    assert now[PORT] == {each: {'env': 'test'} for each in made[PORT]}
    assert owners(now['volume']) == ['', '2']

    (boot,) = (each for each, tags in now['volume'].items() if 'own' not in tags)
    stack.delete()
    assert project.tags.get('volume', boot) == {'env': 'test'}


def test_a_groups_tags_and_the_roots_reach_all_below_it(project):
    def template(tier):
        scaled = resource(
            'OS::Heat::AutoScalingGroup',
            min_size=1,
            max_size=2,
            resource=resource('member.yaml'),
            ec2_tags={'tier': tier, 'env': 'group', 'near': 'outer', 'own': 'group'},
        )
        name = {'get_attr': ['group', 'group_name']}
        return hot({'group': scaled, 'up': stacks.scaling_policy()}, {'name': name})

    def assert_each_has(tier, count):
        found = found_by(stack)['security-group']
        expected = {'tier': tier, 'env': 'group', 'near': 'inner', 'own': '1', 'a': 'b'}
        assert list(found.values()) == [expected] * count
        return found.keys()

    firewall = resource('OS::Neutron::SecurityGroup', ec2_tags={'own': 1})
    inner = resource_group(1, firewall, ec2_tags={'near': 'inner'})
    files = {'member.yaml': hot({'inner': inner})}
    stack = Stack(project, template('web'), files=files, tags='env=stack,a=b')
    project.heat.resources.signal(stack.path, 'up')
    stack.wait_for_size('group', 2)
    members = assert_each_has('web', 2)
    in_group = project.tags.list(key=stacks.GROUP_NAME, value=stack.output('name'))
    assert {each.resource_id for each in in_group} == members

    stack.update(template('app'), existing=True)
    assert assert_each_has('app', 2) == members
    reserved = resource_group(0, firewall, ec2_tags={'aws:tier': 'web'})
    assert 'is reserved' in stacks.refusal(project, hot({'it': reserved}))


def test_a_deleted_stack_is_billed_by_its_own_and_its_groups_tags(project):
    def servers_by(key):
        hours = (end - start).total_seconds() / 3600
        rows = project.tags.usage(key, start, end).rows
        return {each.value: each.instance_hours / hours for each in rows}

    parts = {
        'box': stacks.instance(),
        'launch': stacks.launch_configuration(),
        'group': stacks.scaling_group(MinSize=2),
    }
    stack = Stack(project, hot(parts, {'name': {'get_attr': ['group', 'GroupName']}}))
    project.create_server()
    start = times.now()
    group, arn = stack.output('name'), stack.automatic_tags('box')[stacks.STACK_ID]
    end = times.now()
    # Nova drops the microseconds of a server's end, which must not fall in the period.
    time.sleep(1)
    stack.delete()

    assert servers_by(stacks.STACK_ID) == pytest.approx({arn: 3, None: 1})
    assert servers_by(stacks.ROOT_STACK_NAME) == pytest.approx({stack.name: 3, None: 1})
    assert servers_by(stacks.GROUP_NAME) == pytest.approx({group: 2, None: 2})


def test_a_condition_leaves_a_tag_out(project):
    backup = {
        'Fn::If': ['Prod', {'Key': 'backup', 'Value': '1'}, {'Ref': 'AWS::NoValue'}]
    }
    properties = {'GroupDescription': 'd', 'Tags': [backup, {'Key': 'a', 'Value': '1'}]}
    template = {
        'AWSTemplateFormatVersion': '2010-09-09',
        'Parameters': {'Env': {'Type': 'String', 'Default': 'test'}},
        'Conditions': {'Prod': {'Fn::Equals': [{'Ref': 'Env'}, 'prod']}},
        'Resources': {
            'it': {'Type': 'AWS::EC2::SecurityGroup', 'Properties': properties}
        },
    }
    stack = Stack(project, template)
    assert user_tags(stack.tags('it', 'security-group')) == {'a': '1'}
    for env, more in ('prod', {'backup': '1'}), ('test', {}):
        stack.update(parameters={'Env': env})
        assert user_tags(stack.tags('it', 'security-group')) == {'a': '1', **more}


def test_a_snapshots_images_are_tagged_and_follow_the_stack(project):
    from_volume = server(image=None, block_device_mapping_v2=[FROM_IMAGE])
    template = hot({'plain': server(ec2_tags={'own': '1'}), 'from_volume': from_volume})
    stack = Stack(project, template, tags='env=prod')
    stack.snapshot()
    stack.update(tags='env=test')
    made = found_by(stack)
    assert sorted(made['image'].values(), key=len) == [
        {'env': 'test'},
        {'env': 'test', 'own': '1'},
    ]
    assert list(made['snapshot'].values()) == [{'env': 'test'}]


def test_a_template_can_read_the_value_of_every_aws_tag(project):
    keys = {
        'stack_name': stacks.STACK_NAME,
        'stack_id': stacks.STACK_ID,
        'root_stack_name': stacks.ROOT_STACK_NAME,
        'root_stack_id': stacks.ROOT_STACK_ID,
        'group_name': stacks.GROUP_NAME,
    }
    copies = {name: {'get_attr': ['tags', name]} for name in keys}
    member = {
        'tags': resource('NovaTags::AutomaticTags'),
        'box': server(metadata=copies),
    }
    group = resource(
        'OS::Heat::AutoScalingGroup',
        min_size=1,
        max_size=1,
        resource=resource('member.yaml'),
    )
    Stack(project, hot({'group': group}), files={'member.yaml': hot(member)})
    (box,) = project.sdk.compute.servers()
    filters = aws_filters({f'tag:{keys[name]}': box.metadata[name] for name in keys})
    (found,) = project.ec2.describe_instances(Filters=filters)['Reservations']
    assert found['Instances'][0]['InstanceId'] == ec2_id(box.id)
