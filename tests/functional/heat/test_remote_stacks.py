"""The stack that an OS::Heat::Stack creates belongs to the stack that holds it."""

import json

from tests.support import stacks
from tests.support.stacks import Stack, enforce, hot, resource, user_tags

KIND = 'security-group'
CHILD = hot({'inner': stacks.security_group()})
REMOTE = resource('OS::Heat::Stack', template=json.dumps(CHILD))


def test_its_resources_get_the_parents_tags_and_root(project):
    enforce(project, {'env': {'required': True}})
    stack = Stack(project, hot({'remote': REMOTE}), tags='env=prod,cc=42')
    inner = stack.members('remote')['inner']
    tags = project.tags.get(KIND, inner)
    assert user_tags(tags) == {'env': 'prod', 'cc': '42'}
    assert tags[stacks.ROOT_STACK_ID] == stack.automatic_tags('')[stacks.STACK_ID]
    assert tags[stacks.STACK_ID].endswith(stack['remote'])

    # An update of the child alone keeps what its parent gave it.
    project.heat.stacks.update(stack['remote'], template=CHILD)
    stack.wait_for_size('remote', 1)
    assert project.tags.get(KIND, inner) == tags

    stack.update(tags='env=test')
    assert user_tags(project.tags.get(KIND, inner)) == {'env': 'test'}
    stack.delete()


def test_a_member_that_predates_a_policy_is_replaced_and_gets_its_groups_tags(project):
    group = resource(
        'OS::Heat::AutoScalingGroup',
        min_size=2,
        max_size=2,
        resource=REMOTE,
        ec2_tags={'tier': 'web'},
    )
    name = {'name': {'get_attr': ['group', 'group_name']}}
    stack = Stack(project, hot({'group': group}, name))
    enforce(project, {'owner': {'required': True}})
    member, old = stack.members('group').popitem()
    project.heat.resources.mark_unhealthy(stack['group'], member, True, 'broken')
    stack.update()
    assert old not in stack.members('group').values()
    for key, value in ('tier', 'web'), (stacks.GROUP_NAME, stack.output('name')):
        assert [tag.value for tag in project.tags.list(key=key)] == [value] * 2


def test_no_stack_can_pose_as_anothers_child(project, stranger):
    parent = Stack(project, hot({'remote': REMOTE}))
    claim = {'stack_id': parent.id, 'resource_name': 'remote', 'tags': {'aws:x': '1'}}
    environment = {'parameter_defaults': {'nova_tags:parent': claim}}
    for user in project, stranger:
        poser = Stack(user, CHILD, environment=environment)
        assert poser.tags('inner', KIND) == poser.automatic_tags('inner')
