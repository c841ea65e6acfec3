"""Switching the plugin on and off, and living through an outage of the tag API."""

import pytest

from tests.functional.heat.test_index import named
from tests.support import faults, stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, instance, user_tags


@pytest.mark.restarts_heat
def test_stacks_from_stock_heat_get_their_tags_with_nothing_replaced(
    sandbox, cloud, project
):
    def template(tags):
        port = stacks.resource('OS::Neutron::Port', network='private')
        return hot(
            {
                'port': port,
                'box': instance(tags, NetworkInterfaces=[{'get_resource': 'port'}]),
                'disk': stacks.volume(tags),
                'native': stacks.resource_group(1, stacks.server()),
                'launch': stacks.launch_configuration(),
                'up': stacks.scaling_policy(),
                'group': stacks.scaling_group(
                    tags, AvailabilityZones=['nova'], VPCZoneIdentifier=[cloud.subnet]
                ),
            }
        )

    def everything():
        members = [*stack.members('native').values(), *stack.members('group').values()]
        return [stack['box'], stack['disk'], *members]

    tags = {'stays': '1', 'changes': '1', 'goes': '1'}
    with faults.reconfigured(sandbox, 'heat', ours=False):
        stack = Stack(project, template(tags))
    box, disk, native, member = made = everything()
    assert not list(project.tags.list())

    stack.update()
    assert everything() == made
    assert stack.tags('box') == tags | stack.automatic_tags('box')
    assert stack.tags('disk', 'volume') == tags | stack.automatic_tags('disk')
    assert project.tags.get('instance', native) == stack.automatic_tags('native')
    metering = dict.fromkeys(
        ['metering.groupname', 'metering.AutoScalingGroupName'], stack['group']
    )
    assert user_tags(project.tags.get('instance', member)) == tags | metering
    assert project.server(member)['metadata'] == tags | metering
    assert project.server(box)['metadata'] == tags

    project.heat.resources.signal(stack.path, 'up')
    stack.wait_for_size('group', 2)
    (added,) = set(stack.members('group').values()) - {member}
    assert project.server(added)['metadata'] == tags | metering
    made = everything()

    stack.update(template({'stays': '1', 'changes': '2'}))
    assert everything() == made
    assert project.server(box)['metadata'] == {'stays': '1'}
    assert project.sdk.block_storage.get_volume(disk).metadata == {'stays': '1'}


@pytest.mark.restarts_heat
def test_stacks_still_delete_with_the_plugin_off(sandbox, project):
    propagated = [{'Key': 'a', 'Value': 1.5, 'PropagateAtLaunch': True}]
    resources = {
        'box': instance({'a': 1.5}),
        'native': stacks.server(ec2_tags={'a': '1'}),
        'firewall': stacks.security_group({'a': '1'}),
        'launch': stacks.launch_configuration(),
        'group': stacks.scaling_group(propagated),
    }
    stack = Stack(project, hot(resources))
    with faults.reconfigured(sandbox, 'heat', ours=False):
        stack.delete()
    assert not list(project.sdk.compute.servers())


@pytest.mark.restarts_heat
def test_an_option_copies_all_tags_to_metadata(sandbox, project):
    with faults.reconfigured(
        sandbox, 'heat', settings='copy_tags_to_metadata = true\n'
    ):
        stack = Stack(
            project, hot({'box': instance({'a': '1', 'b': '1', 'no/fit': '1'})})
        )
        assert project.server(stack['box'])['metadata'] == {'a': '1', 'b': '1'}
        stack.update(hot({'box': instance({'a': '2'})}))
        assert project.server(stack['box'])['metadata'] == {'a': '2'}


@pytest.mark.restarts_heat
def test_tags_can_be_had_without_the_other_features(sandbox, project):
    with faults.reconfigured(sandbox, 'heat', settings='features = tags\n'):
        template = named(['ann'])
        template['resources']['firewall'] = stacks.security_group({'a': '1'})
        stack = Stack(project, template)
        assert user_tags(stack.tags('firewall', 'security-group')) == {'a': '1'}
        # As on stock Heat.
        assert stack.output('values') == {'0': ''}


@pytest.mark.restarts_heat
def test_a_count_past_heats_limit_is_refused(sandbox, project):
    limit = '[DEFAULT]\nmax_resources_per_stack = 1000\n'
    with faults.reconfigured(sandbox, 'heat', settings=limit):
        message = stacks.refusal(project, named(['ann'], 10**9))
    assert 'max_resources_per_stack is 1000' in message


@pytest.mark.disruptive
def test_while_the_tag_api_is_down_no_stack_fails(sandbox, project):
    def template(tags):
        group = stacks.scaling_group(tags)
        launch = stacks.launch_configuration()
        return hot({'box': instance(tags), 'launch': launch, 'group': group})

    older = Stack(project, template({'a': '0'}))
    with faults.tag_table_missing(sandbox):
        newer = Stack(project, template({'a': '1'}), None)
        deleted = Stack(project, hot({'box': instance({'a': '1'})}), None)
        older.update(template({'a': '1'}))
        newer.wait('CREATE_COMPLETE')
        deleted.wait('CREATE_COMPLETE')
        older.check()
        orphan = deleted['box']
        deleted.delete()
        wait_for(lambda: project.server(orphan) is None, timeout=10)

    for stack in older, newer:
        server = stack['box']
        assert 'The tag database is not available' in stack.warnings('box')[0]
        stack.update()
        assert stack['box'] == server
        assert stack.tags('box') == {'a': '1', **stack.automatic_tags('box')}
    assert [tag.value for tag in project.tags.list('instance', key='a')] == ['1'] * 4


@pytest.mark.disruptive
def test_with_no_compute_endpoint_no_stack_fails(cloud):
    with faults.not_in_catalog(cloud, 'compute'):
        template = hot({'firewall': stacks.security_group({'a': '1'})})
        stack = Stack(cloud.new_member(), template)
        stack.update()
    assert 'no compute API' in stack.warnings('firewall')[0]


@pytest.mark.restarts_heat
def test_the_legacy_engine_is_said_to_be_unsupported(sandbox, cloud, project):
    legacy = '[DEFAULT]\nconvergence_engine = false\n'
    template = hot({'firewall': stacks.security_group({'a': '1'})})
    with faults.appended(sandbox, {'heat': legacy}):
        stack = Stack(project, template, tags='env=prod')
        arguments = ['--config-file', sandbox.config_file('nova'), 'upgrade', 'check']
        report = cloud.admin.run('nova-tags-status', *arguments, '--json', status=2)
    assert "does not support Heat's legacy engine" in report.stdout
    # A stack stays on the engine that created it.
    stack.update(template)
    assert ['legacy engine' in event for event in stack.events(None)].count(True) == 2
    assert user_tags(stack.tags('firewall', 'security-group')) == {
        'a': '1',
        'env': 'prod',
    }
