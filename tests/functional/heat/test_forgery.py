import json

import pytest

from tests.support import stacks
from tests.support.stacks import Stack, hot, refusal, resource, security_group

KIND = 'security-group'
FULL = {f'k{n}': '' for n in range(50)}


def adopt(user, data):
    return Stack(user, None, 'ADOPT_COMPLETE', adopt_stack_data=json.dumps(data))


@pytest.mark.parametrize(
    ('subject', 'key'),
    [
        (
            stacks.instance({'aws:cloudformation:stack-id': 'x'}),
            'aws:cloudformation:stack-id',
        ),
        (stacks.instance({'k' * 129: ''}), 'k' * 129),
        (stacks.instance({'long': 'v' * 257}), 'long'),
        (stacks.instance({**FULL, 'extra': ''}), 'extra'),
        (stacks.instance({'listed': ['a']}), 'listed'),
        (stacks.instance({'metering.é': ''}), 'metering.é'),
        (stacks.instance([{'Key': 'twice', 'Value': v} for v in 'ab']), 'twice'),
        (stacks.server(ec2_tags={'aws:x': {'get_resource': 'launch'}}), 'aws:x'),
        (
            stacks.scaling_group(
                [{'Key': 'aws:x', 'Value': '', 'PropagateAtLaunch': False}], MinSize=0
            ),
            'aws:x',
        ),
        (stacks.scaling_group(FULL), 'k48'),
        (stacks.resource_group(1, security_group({'aws:x': ''})), 'aws:x'),
        ({'type': 'nested.yaml'}, 'aws:x'),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else value['type'],
)
def test_a_bad_tag_fails_validation_naming_the_resource_and_key(owner, subject, key):
    template = hot({'launch': stacks.launch_configuration(), 'culprit': subject})
    files = {'nested.yaml': hot({'inner': security_group({'aws:x': ''})})}
    message = refusal(owner, template, files=files)
    assert 'culprit' in message
    assert f"'{key}'" in message


def test_a_reserved_key_that_appears_late_is_skipped(project):
    late = resource('OS::Heat::Value', value='aws:late')
    box = stacks.instance([{'Key': {'get_attr': ['late', 'value']}, 'Value': 'x'}])
    stack = Stack(project, hot({'late': late, 'box': box}))
    assert "skipping the tag 'aws:late'" in stack.warnings('box')[0]
    assert stack.tags('box') == stack.automatic_tags('box')


def test_groups_are_known_by_class_not_by_type_name(project):
    facade = {'AvailabilityZones': ['a'], 'LaunchConfigurationName': 'a', 'Size': 1}
    kinds = zip(facade, ['comma_delimited_list', 'string', 'number'], strict=True)
    parameters = {name: {'type': kind} for name, kind in kinds}
    fake = hot({'inner': security_group()}, {'InstanceList': ''}, parameters=parameters)
    registry = {
        'OS::Heat::InstanceGroup': 'fake.yaml',
        'My::Group': 'OS::Heat::ResourceGroup',
    }
    stack = Stack(
        project,
        hot(
            {
                'fake': resource('OS::Heat::InstanceGroup', **facade),
                'real': resource('My::Group', resource_def=security_group()),
            }
        ),
        files={'fake.yaml': fake},
        environment={'resource_registry': registry},
    )
    in_fake = project.tags.get(KIND, stack.members('fake')['inner'])
    assert stacks.GROUP_NAME not in in_fake
    assert in_fake[stacks.LOGICAL_ID] == 'inner'
    assert project.tags.get(KIND, stack.members('real')['0']) == stack.automatic_tags(
        'real'
    )


def test_a_nested_template_cannot_pose_as_a_groups_plan(project):
    nested = {
        'HeatTemplateFormatVersion': '2012-12-12',
        'Mappings': {'NovaTags': {'Tags': {'Ref': [stacks.GROUP_NAME, 'aws:other']}}},
        'Resources': {
            'box': {'Type': 'AWS::EC2::Instance', 'Properties': stacks.LAUNCH}
        },
    }
    stack = Stack(project, hot({'n': {'type': 'n.yaml'}}), files={'n.yaml': nested})
    assert {tag.key for tag in project.tags.list()} == set(stack.automatic_tags('box'))


def test_a_reserved_key_that_appears_late_in_an_update_replaces_nothing(project):
    def template(key):
        tags = [{'Key': {'get_attr': ['late', 'value']}, 'Value': 'x'}]
        return hot(
            {'late': resource('OS::Heat::Value', value=key), 'g': security_group(tags)}
        )

    stack = Stack(project, template('first'))
    group = stack['g']
    stack.update(template('aws:late'))
    assert project.tags.get(KIND, group) == stack.automatic_tags('g')
    stack.update(template('second'))
    assert project.tags.get(KIND, group) == {'second': 'x', **stack.automatic_tags('g')}


def test_a_long_stack_name_leaves_room_for_the_stacks_uuid(project):
    stack = Stack(project, hot({'g': security_group()}), name='s' * 200)
    tags = stack.tags('g', KIND)
    assert tags[stacks.STACK_NAME] == stack.name
    assert tags[stacks.STACK_ID].endswith(f's/{stack.id}')


def test_an_external_resource_is_never_tagged_or_checked(project):
    server = project.create_server({'a': 'theirs'})
    external = {**stacks.server(ec2_tags={'a': 'ours'}), 'external_id': server}
    stack = Stack(project, hot({'box': external}), tags='b=1')
    stack.update(converge=True)
    stack.check()
    stack.delete()
    assert project.tags.get('instance', server) == {'a': 'theirs'}


def test_a_retained_resource_loses_only_its_reserved_tags(project):
    retain = {'deletion_policy': 'Retain'}
    kept = {**security_group({'a': '1'}), **retain}
    group = {**stacks.resource_group(1, security_group({'a': '1'})), **retain}
    stack = Stack(project, hot({'dropped': kept, 'last': kept, 'group': group}))
    dropped = stack['dropped']
    stack.update(hot({'last': kept, 'group': group}))
    assert project.tags.get(KIND, dropped) == {'a': '1'}
    stack.delete()
    assert [(tag.key, tag.value) for tag in project.tags.list()] == [('a', '1')] * 3


def test_abandoning_releases_resources_and_adopting_claims_them(project):
    stack = Stack(
        project,
        hot(
            {
                'top': security_group({'a': '1'}),
                'group': stacks.resource_group(1, security_group()),
            }
        ),
    )
    top, member = stack['top'], stack.members('group')['0']
    data = stack.abandon()
    assert [(tag.resource_id, tag.key) for tag in project.tags.list()] == [(top, 'a')]
    adopter = adopt(project, data)
    assert project.tags.get(KIND, top) == {'a': '1', **adopter.automatic_tags('top')}
    assert project.tags.get(KIND, member) == adopter.automatic_tags('group')


def test_an_abandoned_nested_template_keeps_its_aws_tags_until_it_is_adopted(project):
    files = {'n.yaml': hot({'inner': security_group()})}
    stack = Stack(project, hot({'nested': {'type': 'n.yaml'}}), files=files)
    inner = stack.members('nested')['inner']
    data = stack.abandon()
    assert project.tags.get(KIND, inner)[stacks.ROOT_STACK_NAME] == stack.name
    adopter = Stack(
        project, None, 'ADOPT_COMPLETE', adopt_stack_data=json.dumps(data), files=files
    )
    assert project.tags.get(KIND, inner)[stacks.ROOT_STACK_NAME] == adopter.name


def test_adopting_never_takes_a_resource_from_a_live_stack(project):
    first = Stack(project, hot({'g': security_group()}))
    original = first.tags('g', KIND)
    data = first.export()
    data['resources']['g']['resource_data']['ec2_tags'] = json.dumps(
        dict.fromkeys(original, 'forged')
    )
    thief = adopt(project, data)
    assert first.id in thief.warnings('g')[0]
    thief.update(converge=True)
    thief.abandon()
    assert first.tags('g', KIND) == original
