"""Trouble with tags never changes the state of a resource that exists."""

import pytest
from heatclient import exc

from tests.support import faults, stacks, traits
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, enforce, hot, resource, server, user_tags

OWNER = {'owner': {'required': True}}


def on_a_port(**properties):
    box = server(networks=[{'port': {'get_resource': 'port'}}], **properties)
    return hot({'port': resource('OS::Neutron::Port', network='private'), 'box': box})


def test_drift_fails_no_check_and_costs_no_snapshot(project):
    template = on_a_port(ec2_tags={'own': '1'})
    template['resources']['box']['deletion_policy'] = 'Snapshot'
    stack = Stack(project, template, tags='env=prod')
    project.tags.update('instance', stack['box'], {'env': 'by hand'})
    project.tags.update('network-interface', stack['port'], {'env': None})
    automatic = stack.automatic_tags('box')

    stack.check()
    assert 'these resources have drifted: box, port' in stack.reason
    for name in 'box', 'port':
        assert stack.status(name) == 'CHECK_COMPLETE'
        assert "outside Heat: 'env'" in stack.status_reason(name)
        assert stack.warnings(name) == [stack.status_reason(name)]
    stack.act('suspend')
    stack.act('resume')

    stack.check()
    stack.delete()
    (image,) = project.sdk.image.images(owner=project.project_id)
    expected = {'own': '1', 'env': 'prod', **automatic}
    assert project.tags.get('image', image.id) == expected


def test_an_update_repairs_drift_and_clears_the_reason(project):
    group = stacks.resource_group(1, stacks.security_group({'a': '1'}))
    stack = Stack(project, hot({'group': group}))
    project.tags.update('security-group', stack.members('group')['0'], {'a': None})
    stack.check()
    assert 'these resources have drifted: 0' in stack.reason
    stack.update()
    (member,) = project.heat.resources.list(stack['group'])
    assert 'drifted' not in member.resource_status_reason
    stack.check()
    assert 'drifted' not in stack.reason


def test_drift_hides_no_real_failure(project):
    stack = Stack(project, on_a_port(), tags='env=prod')
    project.tags.update('network-interface', stack['port'], {'env': None})
    project.delete_server(stack['box'])
    stack.check('CHECK_FAILED')
    assert stack.status('box') == 'CHECK_FAILED'


def test_a_volume_with_no_room_for_a_tag_is_not_deleted_without_its_backup(project):
    def template(tags):
        disk = resource('OS::Cinder::Volume', size=1, ec2_tags=tags)
        return hot({'disk': {**disk, 'deletion_policy': 'Snapshot'}})

    stack = Stack(project, template({'a': '1'}))
    volume = stack['disk']
    project.tags.update('volume', volume, {f'theirs{n}': '' for n in range(49)})
    stack.update(template({'a': '1', 'b': '2'}))
    assert "no room for the tags 'b'" in stack.warnings('disk')[0]

    stack.delete()
    assert project.backed_up_volumes() == [volume]


def test_a_server_that_predates_a_policy_is_replaced_and_reported(project):
    stack = Stack(project, on_a_port(user_data='1'))
    old = stack['box']
    enforce(project, OWNER, resource_types=['instance'])
    stack.update(on_a_port(user_data='2'))
    assert stack['box'] != old
    assert list(project.server(stack['box'])['addresses']) == ['private']
    assert "requires the tag 'owner'" in stack.warnings('box')[0]
    assert [found.resource_id for found in project.tags.compliance()] == [stack['box']]


@pytest.mark.parametrize('is_nested', [False, True], ids=['plain', 'nested'])
def test_a_group_that_predates_a_policy_heals_itself(project, is_nested):
    firewall = stacks.security_group()
    member = {'type': 'member.yaml'} if is_nested else firewall
    group = resource(
        'OS::Heat::AutoScalingGroup', min_size=1, max_size=2, resource=member
    )
    files = {'member.yaml': hot({'inner': firewall})}
    stack = Stack(project, hot({'group': group}), files=files)
    ((name, old),) = stack.members('group').items()
    enforce(project, OWNER)
    project.heat.resources.mark_unhealthy(stack['group'], name, True, 'broken')
    stack.update()
    (new,) = stack.members('group').values()
    assert new not in (old, '')


def test_a_late_value_that_a_policy_refuses_fails_no_update(project):
    def template(env):
        tags = {'env': {'get_attr': ['value', 'value']}, 'other': env}
        firewall = resource('OS::Neutron::SecurityGroup', ec2_tags=tags)
        return hot(
            {
                'value': resource('OS::Heat::Value', value=env),
                'group': stacks.resource_group(1, firewall),
            }
        )

    enforce(project, {'env': {'values': ['prod']}})
    stack = Stack(project, template('prod'))
    members = stack.members('group')
    stack.update(template('prd'))
    assert stack.members('group') == members
    found = project.tags.get('security-group', members['0'])
    assert user_tags(found) == {'env': 'prod', 'other': 'prd'}


def test_a_managers_correction_of_a_protected_tag_fails_no_members_update(project):
    def template(cost_center, other='1'):
        return hot({'box': server(ec2_tags={'cc': cost_center, 'other': other})})

    manager = enforce(project, {'cc': {'protected': True}})
    stack = Stack(project, template('42'))
    manager.tags.update('instance', stack['box'], {'cc': '43'})
    stack.check()
    stack.update(template('42', other='2'))
    assert user_tags(stack.tags('box')) == {'cc': '43', 'other': '2'}
    assert "skipping the tag 'cc'" in ' '.join(stack.warnings('box'))

    with pytest.raises(exc.HTTPBadRequest, match="protects the tag 'cc'"):
        stack.update(template('9000'))
    stack.update(template('43'))
    stack.check()
    assert 'drifted' not in stack.reason


def test_guest_access_survives_a_build_that_heat_retries(project):
    flavor = traits.SpecialFlavor(project)
    box = server(flavor=flavor.name, ec2_tags={'a': '1'}, ec2_tags_guest_access=True)
    stack = Stack(project, hot({'box': box}), None)
    wait_for(lambda: any('No valid host' in event for event in stack.events(None)))
    flavor.allow_in('az1')
    stack.wait('CREATE_COMPLETE')
    assert project.tags.guest_access(stack['box']).enabled
    assert user_tags(stack.tags('box')) == {'a': '1'}

    project.tags.set_guest_access(stack['box'], False)
    stack.check()
    assert 'access to its tags is disabled' in stack.status_reason('box')
    stack.update()
    assert project.tags.guest_access(stack['box']).enabled


@pytest.mark.restarts_heat
def test_a_missing_service_role_costs_only_the_aws_tags(sandbox, cloud, project):
    old = Stack(project, on_a_port(user_data='1'))
    enforce(project, OWNER, resource_types=['instance'])
    login = cloud.new_member().colleague('admin').sdk.config.config['auth']
    settings = (
        f'[keystone_authtoken]\nusername = {login["username"]}\n'
        f'project_name = {login["project_name"]}\n'
    )
    template = hot(
        {'box': stacks.instance({'owner': 'me'}), 'firewall': stacks.security_group()}
    )
    with faults.appended(sandbox, {'heat': settings}):
        stack = Stack(project, template, tags='env=prod')
        old.update(on_a_port(user_data='2'), 'UPDATE_FAILED')
    assert stack.tags('box') == {'owner': 'me', 'env': 'prod'}
    assert stack.tags('firewall', 'security-group') == {'env': 'prod'}
    for name in 'box', 'firewall':
        assert "role 'service'" in stack.warnings(name)[0]
    stack.update()
    assert stack.tags('box').items() > stack.automatic_tags('box').items()

    # Nova would have refused the replacement, so the old server was left whole.
    assert "role 'service'" in old.reason
    assert old.status('box') == 'CREATE_COMPLETE'
    assert list(project.server(old['box'])['addresses']) == ['private']
