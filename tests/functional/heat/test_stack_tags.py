"""A stack's tags never fail it, and never go without a word."""

import json

import pytest
from heatclient import exc

from tests.support import stacks
from tests.support.cloud import wait_for
from tests.support.stacks import (
    Stack,
    enforce,
    hot,
    resource,
    security_group,
    user_tags,
)

KIND = 'security-group'
PLAIN = hot({'it': security_group()})


def test_stack_tags_that_do_not_suit_are_skipped_with_a_warning(project):
    given = 'role=web,role=cache,AWS:x=1,metering.cost/center=7,env=prod'
    stack = Stack(project, hot({'box': stacks.server()}), tags=given)
    stack.update()
    assert user_tags(stack.tags('box')) == {'env': 'prod', 'metering.cost/center': '7'}
    assert project.server(stack['box'])['metadata'] == {}
    said = ' '.join(stack.warnings('box'))
    assert [each in said for each in given.split(',')] == [True] * 4 + [False]


def test_a_stack_tag_that_has_no_room_is_skipped(project):
    stack = Stack(project, hot({'it': security_group()}))
    theirs = {f'theirs{n}': '' for n in range(49)}
    project.tags.update(KIND, stack['it'], theirs)
    stack.update(tags='a=1,b=2')
    assert user_tags(stack.tags('it', KIND)) == {**theirs, 'b': '2'}
    assert "no room for the tags 'a'" in stack.warnings('it')[0]


def assert_has(stack, labels):
    """The stack and its resource agree."""
    assert stack.labels() == sorted(labels.split(','))
    pairs = [label.split('=') for label in labels.split(',') if '=' in label]
    assert user_tags(stack.tags('it', KIND)) == dict(pairs)


def stack_warnings(stack):
    return [event for event in stack.events(None) if 'stack tag' in event]


def test_an_update_keeps_them_unless_it_names_some_and_then_says_which_go(project):
    stack = Stack(project, PLAIN, tags='env=prod,cc=42,old')
    stack.update(PLAIN)
    assert_has(stack, 'env=prod,cc=42,old')
    assert stack_warnings(stack) == stack.warnings('it') == []

    stack.update(PLAIN, tags='blue')
    assert_has(stack, 'blue')
    assert stack_warnings(stack)[0].endswith("'cc', 'env'")
    assert "removed 'cc', 'env'" in stack.warnings('it')[0]


def test_a_stack_with_nothing_to_tag_yet_keeps_them_too(project):
    stack = Stack(project, hot({}), tags='env=prod')
    stack.update(hot({'value': resource('OS::Heat::Value', value=1)}))
    stack.update(PLAIN)
    assert_has(stack, 'env=prod')


def test_under_a_policy_an_update_needs_no_tags(project):
    enforce(project, {'env': {'required': True}})
    stack = Stack(project, PLAIN, tags='env=prod')
    stack.update(PLAIN)
    assert_has(stack, 'env=prod')
    with pytest.raises(exc.HTTPBadRequest, match="requires the tag 'env'"):
        stack.update(PLAIN, tags='blue')


@pytest.mark.parametrize('given', [{'tags': 'env=test,new=1'}, {}], ids=['new', 'none'])
def test_a_rollback_brings_them_back(project, given):
    stack = Stack(project, PLAIN, tags='env=prod,cc=42')
    bomb = {**resource('OS::Heat::TestResource', fail=True), 'depends_on': 'it'}
    failing = hot({**PLAIN['resources'], 'bomb': bomb})
    stack.update(failing, 'ROLLBACK_COMPLETE', disable_rollback=False, **given)
    assert_has(stack, 'env=prod,cc=42')


def test_a_cancelled_update_brings_them_back(project):
    stack = Stack(project, PLAIN, tags='env=a')
    slow = {**resource('OS::Heat::TestResource', wait_secs=6), 'depends_on': 'it'}
    stack.update(hot({**PLAIN['resources'], 'slow': slow}), None, tags='env=b')
    wait_for(lambda: stack.tags('it', KIND)['env'] == 'b')
    project.heat.actions.cancel_update(stack.path)
    wait_for(lambda: project.heat.stacks.get(stack.path).action == 'ROLLBACK')
    stack.wait('ROLLBACK_COMPLETE')
    assert_has(stack, 'env=a')


def test_a_restore_gives_those_of_its_own_snapshot(project):
    stack = Stack(project, PLAIN, tags='env=dev')
    first = stack.snapshot()
    stack.update(tags='env=test')
    stack.snapshot()
    stack.update(tags='env=prod,cc=42')
    stack.restore(first)
    assert_has(stack, 'env=dev')
    assert stack_warnings(stack)[0].endswith("'cc'")
    stack.update()
    assert_has(stack, 'env=dev')


def test_an_adopted_stack_gets_those_of_the_abandoned_one(project):
    data = json.dumps(Stack(project, PLAIN, tags='env=prod').abandon())
    stack = Stack(project, None, 'ADOPT_COMPLETE', adopt_stack_data=data)
    assert_has(stack, 'env=prod')


def test_only_a_manager_changes_a_protected_one(project):
    manager = enforce(project, {'cc': {'protected': True}})
    empty = resource(
        'OS::Heat::AutoScalingGroup', min_size=0, max_size=1, resource=security_group()
    )
    scaled = Stack(project, hot({'group': empty}), tags='cc=42')
    stack = Stack(project, PLAIN, tags='cc=42')
    for subject in scaled, stack:
        for tags in 'cc=9000', 'blue':
            with pytest.raises(exc.HTTPBadRequest, match="protects the tag 'cc'"):
                subject.update(tags=tags)
        subject.wait('CREATE_COMPLETE')
        assert subject.labels() == ['cc=42']

    stack.update(tags='cc=42,env=dev')
    snapshot = stack.snapshot()
    stack.as_seen_by(manager).update(tags='cc=43,env=prod')
    assert_has(stack, 'cc=43,env=prod')
    stack.restore(snapshot)
    assert_has(stack, 'cc=43,env=dev')


def test_a_resource_whose_updates_are_restricted_is_tagged_all_the_same(project):
    restricted = {
        'resource_registry': {'resources': {'it': {'restricted_actions': 'update'}}}
    }
    stack = Stack(
        project, hot({'it': security_group({'a': '1'})}), environment=restricted
    )
    project.tags.update(KIND, stack['it'], {'a': 'by hand'})
    stack.check()
    stack.update(tags='env=prod')
    assert user_tags(stack.tags('it', KIND)) == {'a': '1', 'env': 'prod'}


def test_servers_that_are_locked_or_gone_fail_no_update(project):
    stack = Stack(project, hot({'locked': stacks.server(), 'gone': stacks.server()}))
    project.sdk.compute.lock_server(stack['locked'])
    project.delete_server(stack['gone'])
    stack.update(tags='metering.app=shop')
    assert user_tags(stack.tags('locked')) == {'metering.app': 'shop'}
    assert 'copied to metadata' in stack.warnings('locked')[0]
    assert 'does not exist' in ' '.join(stack.warnings('gone'))
