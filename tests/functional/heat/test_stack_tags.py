"""A stack's tags never fail it, and never go without a word."""

from tests.support import stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, security_group, user_tags

KIND = 'security-group'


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


def test_a_restore_keeps_them_and_a_plain_update_says_that_it_drops_them(project):
    template = hot({'it': security_group({'own': '1'})})
    stack = Stack(project, template, tags='env=prod')
    heat = project.heat.stacks
    snapshot = heat.snapshot(stack.path)['id']
    stack.wait('SNAPSHOT_COMPLETE')
    wait_for(
        lambda: (
            heat.snapshot_show(stack.path, snapshot)['snapshot']['status'] == 'COMPLETE'
        )
    )
    heat.restore(stack.path, snapshot)
    stack.wait('RESTORE_COMPLETE')
    assert user_tags(stack.tags('it', KIND)) == {'own': '1', 'env': 'prod'}
    stack.update()
    assert user_tags(stack.tags('it', KIND)) == {'own': '1', 'env': 'prod'}
    assert stack.warnings('it') == []

    stack.update(template)
    assert user_tags(stack.tags('it', KIND)) == {'own': '1'}
    assert "removed 'env'" in stack.warnings('it')[0]


def test_a_resource_whose_updates_are_restricted_is_tagged_all_the_same(project):
    restricted = {
        'resource_registry': {'resources': {'it': {'restricted_actions': 'update'}}}
    }
    stack = Stack(
        project, hot({'it': security_group({'a': '1'})}), environment=restricted
    )
    project.tags.update(KIND, stack['it'], {'a': 'by hand'})
    stack.check('CHECK_FAILED')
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
