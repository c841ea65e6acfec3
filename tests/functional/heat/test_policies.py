"""Heat meets the same tag policies as every other client."""

import pytest
from heatclient import exc

from tests.support import stacks
from tests.support.cloud import wait_for
from tests.support.stacks import Stack, hot, resource, resource_group, server, user_tags

GOOD, BAD = {'env': 'prod'}, {'env': 'prd'}
LATER = {'get_attr': ['value', 'value']}


def enforce(user):
    keys = {
        'env': {'required': True, 'values': ['prod', 'test']},
        'owner': {'required': True, 'default': 'nobody'},
    }
    user.colleague('admin').tags.set_policy('basics', {'mode': 'enforce', 'keys': keys})
    wait_for(user.tags.policies)


def firewall(tags=None):
    return resource('OS::Neutron::SecurityGroup', ec2_tags=tags)


def scaled(member, size=1, **properties):
    group = resource(
        'OS::Heat::AutoScalingGroup',
        min_size=size,
        max_size=3,
        resource=member,
        **properties,
    )
    return {'group': group, 'up': stacks.scaling_policy()}


def nested(env):
    return resource('inner.yaml', env=env)


FILES = {
    'inner.yaml': hot(
        {'it': firewall({'env': {'get_param': 'env'}})},
        parameters={'env': {'type': 'string', 'default': 'unset'}},
    )
}


@pytest.fixture(scope='module')
def bound(module_project):
    enforce(module_project)
    return module_project


def test_a_template_that_would_break_a_policy_fails_validation(bound):
    missing, wrong = "requires the tag 'env'", "The nearest is 'prod'"
    value = {'value': resource('OS::Heat::Value', value='x')}
    for resources, cause in [
        ({'it': server()}, missing),
        ({'it': stacks.volume(BAD)}, wrong),
        ({'it': firewall({'Env': 'prod'})}, "spells the key 'Env' as 'env'"),
        ({'it': firewall({**BAD, 'other': LATER}), **value}, wrong),
        ({'it': nested('prd')}, wrong),
        ({'it': resource_group(1, firewall(), ec2_tags=BAD)}, wrong),
        (scaled(server(), size=0), missing),
        (
            {'launch': stacks.launch_configuration(), 'group': stacks.scaling_group()},
            missing,
        ),
    ]:
        refusal = stacks.refusal(bound, hot(resources), files=FILES)
        assert cause in refusal and "'basics'" in refusal, resources
    assert wrong in stacks.refusal(bound, hot({'it': firewall()}), tags='env=prd')


def test_servers_are_born_tagged_and_late_values_are_judged_when_known(bound):
    def template(env):
        return hot(
            {
                'value': resource('OS::Heat::Value', value=env),
                'late': firewall({'env': LATER}),
                'deep': resource_group(1, nested(LATER)),
                'native': server(ec2_tags={'env': LATER}),
                'aws': stacks.instance({'env': LATER}),
            }
        )

    stack = Stack(bound, template('prod'), files=FILES)
    expected = {**GOOD, 'owner': 'nobody'}
    for name in 'native', 'aws':
        assert stack.tags(name) == expected | stack.automatic_tags(name)
    assert user_tags(stack.tags('late', 'security-group')) == expected

    late = {
        'value': resource('OS::Heat::Value', value='prd'),
        'it': firewall({'env': LATER}),
    }
    refused = Stack(bound, hot(late), 'CREATE_FAILED')
    assert "does not allow 'prd'" in refused.reason and not refused['it']


def test_a_stack_that_predates_a_policy_updates_and_scales_and_is_reported(project):
    def template(tags, size=1):
        return hot({**scaled(server(), size), 'it': firewall(tags)})

    stack = Stack(project, template(BAD))
    enforce(project)
    stack.update(template({**BAD, 'more': '1'}))
    for worse in template({'env': 'dev'}), template({}), template(BAD, size=2):
        with pytest.raises(exc.HTTPBadRequest, match='basics'):
            stack.update(worse)

    project.heat.resources.signal(stack.path, 'up')
    stack.wait_for_size('group', 2)
    members = set(stack.members('group').values())
    reported = project.tags.compliance('instance')
    assert {each.resource_id for each in reported if each.key == 'env'} == members

    stack.update(template({}), tags='env=test')
    assert not [
        each
        for each in project.tags.compliance()
        if each.key == 'env' and each.name != 'default'
    ]
