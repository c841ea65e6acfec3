"""What the released commit stored opens, updates and deletes with today's code."""

import contextlib
import datetime
import json
import sqlite3
import types

import pytest

from nova_tags.store.database import Database
from tests.support import faults, stacks
from tests.support.cloud import ec2_id
from tests.support.stacks import Stack, hot, instance, resource, user_tags
from tests.upgrade.conftest import FIRST_RELEASE

pytestmark = pytest.mark.disruptive

AWKWARD = {'env': 'prod', 'Env': 'é😀 ', 'k' * 128: 'v' * 256, 'empty': ''}
ALIAS = 'vol-0000002a'


def application(tags):
    cell = resource('OS::Heat::Value', value={'get_param': ['rows', '%index%', '%j%']})
    row = stacks.resource_group(2, cell, index_var='%j%')
    named = stacks.server(name={'get_param': ['rows', 0, '%index%']}, ec2_tags=tags)
    return hot(
        {
            'box': instance({**tags, 'metering.app': 'shop'}),
            'disk': stacks.volume(tags),
            'launch': stacks.launch_configuration(),
            'group': stacks.scaling_group(tags, MinSize=2),
            'up': stacks.scaling_policy(),
            'named': stacks.resource_group(1, named),
            'grid': stacks.resource_group(2, row),
        },
        {
            'up': {'get_resource': 'up'},
            'grid': {'get_attr': ['grid', 'attributes', 'value']},
        },
        parameters={'rows': {'type': 'json', 'default': [['a', 'b'], ['c', 'd']]}},
    )


def provider():
    listeners = [{'InstancePort': 80, 'LoadBalancerPort': 80, 'Protocol': 'HTTP'}]
    return hot(
        {
            'lb': resource(
                'AWS::ElasticLoadBalancing::LoadBalancer',
                AvailabilityZones=['az1'],
                Listeners=listeners,
            ),
            'policy': resource('OS::Heat::AccessPolicy', AllowedResources=['lb']),
            'user': resource('AWS::IAM::User'),
        },
        {
            'lb': {'get_attr': ['lb', 'Arn']},
            'policy': {'get_attr': ['policy', 'Arn']},
            'user': {'get_resource': 'user'},
        },
    )


def consumer(source):
    return hot(
        {
            'launch': stacks.launch_configuration(),
            'group': stacks.scaling_group(LoadBalancerNames=[source.output('lb')]),
            'user': resource('AWS::IAM::User', Policies=[source.output('policy')]),
            'key': resource('AWS::IAM::AccessKey', UserName=source.output('user')),
        }
    )


def with_snapshots():
    snapshot = {'deletion_policy': 'Snapshot'}
    return hot({'box': stacks.server(ec2_tags={'a': '1'}) | snapshot})


def disk_with_backup(tags):
    disk = resource('OS::Cinder::Volume', size=1, ec2_tags=tags)
    return hot({'disk': disk | {'deletion_policy': 'Snapshot'}})


def group_of(member, **sections):
    group = resource(
        'OS::Heat::AutoScalingGroup', min_size=1, max_size=9, resource=member
    )
    return hot({'group': group, 'up': stacks.scaling_policy()}, **sections)


def without_index():
    member = resource('OS::Heat::Value', value={'get_param': ['names', '%index%']})
    return group_of(member, parameters={'names': {'type': 'json', 'default': ['a']}})


def fail_over_tags(made, user):
    """Leave a server, a volume and a group FAILED, as the released code does."""
    files = {'member.yaml': hot({'inner': stacks.security_group({'b': '1'})})}
    made.group = Stack(user, group_of({'type': 'member.yaml'}), None, files=files)
    made.snapshotted = Stack(user, with_snapshots(), None)
    made.backed_up = Stack(user, disk_with_backup({'c': '1'}))
    user.tags.update(
        'volume', made.backed_up['disk'], dict.fromkeys(map(str, range(49)), '')
    )
    made.backed_up.update(disk_with_backup({'c': '1', 'd': '1'}), 'UPDATE_FAILED')
    for stack, key in (made.group, 'b'), (made.snapshotted, 'a'):
        stack.wait('CREATE_COMPLETE')
        (tag,) = user.tags.list(key=key)
        user.tags.update(tag.resource_type, tag.resource_id, {key: 'by hand'})
        stack.check('CHECK_FAILED')


def servers_of(user):
    return {each.id for each in user.sdk.compute.servers()}


def data_keys(stack, name):
    path = stack.user.cloud.sandbox.data('heat') / 'main.db'
    with contextlib.closing(sqlite3.connect(path, 60)) as heat:
        rows = heat.execute(
            'SELECT key FROM resource_data JOIN resource ON resource.id = resource_id '
            'WHERE stack_id = ? AND name = ?',
            [stack.id, name],
        )
        return {key.partition(':')[0] for (key,) in rows}


@pytest.fixture(scope='module')
def old(sandbox, cloud, release, released):
    users = [cloud.new_member() for _ in range(5)]
    made = types.SimpleNamespace(user=users[0])
    with released() as store:
        # Today's code says this, so its absence shows that the released code runs.
        assert 'write_unchecked' not in made.user.compute.get('/os-ec2-tags/info').text
        made.without_index = Stack(users[4], without_index(), None)
        made.application = Stack(users[1], application({'a': '1'}), None, tags='s=1')
        made.provider = Stack(users[2], provider())
        made.consumer = Stack(users[2], consumer(made.provider), None)
        made.drifted = Stack(users[3], hot({'box': instance({'a': '1'})}))
        made.resources = made.user.create_one_of_each()
        del made.resources['route-table'], made.resources['elastic-ip']
        made.user.tags.change(made.resources.items(), {**AWKWARD, 'env': 'early'})
        # As in a rolling upgrade: released workers go on writing to today's schema.
        Database(f'sqlite:///{store}?timeout=60').migrate()
        made.user.tags.change(made.resources.items(), {'env': AWKWARD['env']})
        with contextlib.closing(sqlite3.connect(store, 60)) as database, database:
            database.execute(
                'INSERT INTO ec2_tags_aliases VALUES (?, ?)',
                [ALIAS, made.resources['volume']],
            )
        fail_over_tags(made, users[4])
        made.without_index.wait('CREATE_COMPLETE')
        made.application.wait('CREATE_COMPLETE')
        made.consumer.wait('CREATE_COMPLETE')
        users[3].tags.update('instance', made.drifted['box'], {'a': 'by hand'})
        made.drifted.check('CHECK_FAILED')
        with faults.tag_writes_failing(sandbox, store):
            template = hot({'box': instance({'a': '1'})})
            made.unsure = Stack(users[3], template, 'CREATE_FAILED')
    return made


def test_tags_and_old_ids_are_whole_and_can_be_changed(old, release):
    tags = old.user.tags
    # The first release kept no history.
    long_ago = AWKWARD if release == FIRST_RELEASE else {}
    for kind, uuid in old.resources.items():
        assert tags.get(kind, ec2_id(uuid, kind)) == AWKWARD
        assert tags.get(kind, uuid, at=datetime.datetime(2000, 1, 1)) == long_ago
    assert len(old.user.ec2.describe_tags()['Tags']) == len(AWKWARD) * len(
        old.resources
    )
    assert tags.update('volume', ALIAS, {'env': None}).keys() == AWKWARD.keys() - {
        'env'
    }
    old.user.ec2.delete_tags(Resources=list(old.resources.values()))
    assert not list(tags.list())


def test_a_stack_checks_updates_scales_and_deletes_with_nothing_replaced(old):
    stack, user = old.application, old.application.user
    before, grid = servers_of(user), stack.output('grid')
    assert 'nova_tags:members' in json.dumps(user.heat.stacks.template(stack['grid']))
    assert 'NovaTags' in user.heat.stacks.template(stack['group'])['Mappings']
    assert data_keys(stack, 'box') >= {'ec2_tags', 'ec2_tags_metadata'}

    stack.check()
    user.tags.update('instance', stack['box'], {'mine': 'stays'})
    stack.update(application({'b': '2'}))
    assert servers_of(user) == before
    assert stack.output('grid') == grid == {'0': ['a', 'b'], '1': ['c', 'd']}
    expected = {'b': '2', 's': '1', 'metering.app': 'shop', 'mine': 'stays'}
    assert user_tags(stack.tags('box')) == expected
    assert not list(user.tags.list(key='a'))

    stacks.signal(stack.output('up'))
    stack.wait_for_size('group', 3)
    assert before < servers_of(user)
    stack.delete()
    assert not servers_of(user)


def test_stacks_that_failed_over_tags_are_repaired_in_place(old):
    user = old.drifted.user
    before = servers_of(user)
    assert 'ec2_tags_unsure' in data_keys(old.unsure, 'box')
    for stack in (old.drifted, old.unsure):
        assert 'TagFailure' in stack.reason
        stack.update()
        assert stack.tags('box') == {'a': '1', **stack.automatic_tags('box')}
    assert servers_of(user) == before
    old.drifted.delete()
    old.unsure.delete()


def test_a_resource_that_failed_over_tags_still_gets_its_snapshot(old):
    user = old.snapshotted.user
    assert 'TagFailure' in old.snapshotted.status_reason('box')
    old.snapshotted.delete()
    assert len(list(user.sdk.image.images(owner=user.project_id))) == 1

    volume = old.backed_up['disk']
    assert 'TagFailure' in old.backed_up.status_reason('disk')
    old.backed_up.delete()
    assert user.backed_up_volumes() == [volume]


def test_a_group_that_failed_over_tags_scales_and_keeps_its_members(old):
    stack = old.group
    group, before = stack['group'], stack.members('group')
    assert stack.status('group') == 'CHECK_FAILED'
    stack.scale('up')
    stack.update()
    assert stack['group'] == group
    assert before.items() < stack.members('group').items()
    assert [tag.value for tag in stack.user.tags.list(key='b')] == ['1', '1']
    stack.delete()


def test_a_function_that_has_no_index_gets_an_event_and_fails_no_update(old):
    members = old.without_index.members('group')
    old.without_index.update(without_index())
    assert old.without_index.members('group') == members
    assert 'uses %index%' in ' '.join(old.without_index.warnings('group'))


def test_references_across_stacks_are_kept_and_released(old):
    def kept():
        held = (data_keys(old.provider, name) for name in ('lb', 'policy', 'user'))
        return set().union(*held) & {'members', 'user', 'key'}

    before = servers_of(old.consumer.user)
    old.provider.update()
    old.consumer.update()
    assert kept() == {'members', 'user', 'key'}
    assert servers_of(old.consumer.user) == before
    old.consumer.delete()
    assert not kept()
    old.provider.delete()
