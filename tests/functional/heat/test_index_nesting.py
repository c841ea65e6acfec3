"""A ResourceGroup written inside a scaling group or a chain."""

import pytest

from tests.functional.heat.test_index import NAME, value
from tests.support import stacks
from tests.support.stacks import Stack, hot, resource, resource_group


def scaling(member):
    """Return a scaling group of one, and the policy 'up' that adds another."""
    return {
        'group': resource(
            'OS::Heat::AutoScalingGroup', min_size=1, max_size=9, resource=member
        ),
        'up': resource(
            'OS::Heat::ScalingPolicy',
            auto_scaling_group_id={'get_resource': 'group'},
            adjustment_type='change_in_capacity',
            scaling_adjustment=1,
        ),
    }


def chain(member):
    return {
        'group': resource(
            'OS::Heat::ResourceChain',
            resources=[member['type']],
            resource_properties=member['properties'],
        )
    }


def with_names(resources, names=('ann', 'bob')):
    return hot(resources, parameters={'names': {'type': 'json', 'default': names}})


def leaves(stack, kind='OS::Heat::Value'):
    """Return the resources of a type below 'group', by their stacks' ids and names."""
    listed = stack.user.heat.resources.list(stack['group'], nested_depth=4)
    return {
        (link['href'].rpartition('/')[2], each.resource_name): each
        for each in listed
        for link in each.links
        if each.resource_type == kind and link['rel'] == 'stack'
    }


def values(stack):
    get = stack.user.heat.resources.get
    return sorted(get(*place).attributes['value'] for place in leaves(stack))


def scale_out(stack, size):
    stack.user.heat.resources.signal(stack.path, 'up')
    stack.wait_for_size('group', size)


@pytest.mark.parametrize('parent', [scaling, chain])
def test_the_group_within_follows_its_lists(project, parent):
    both = {
        'list_join': ['', [NAME, {'get_attr': ['other', 'resource.%index%.value']}]]
    }
    resources = parent(resource_group(2, value(both)))
    resources['other'] = resource_group(2, value('-%index%'))
    stack = Stack(project, with_names(resources))
    assert values(stack) == ['ann-0', 'bob-1']
    stack.update(with_names(resources, ['ann', 'cat']))
    assert values(stack) == ['ann-0', 'cat-1']
    if parent is scaling:
        scale_out(stack, 2)
        assert values(stack) == ['ann-0', 'ann-0', 'cat-1', 'cat-1']
    assert stack.warnings('group') == []
    assert 'no entry "1"' in stacks.refusal(project, with_names(resources, ['ann']))


def test_a_member_removed_earlier_stays_removed(project):
    def template(names, removed):
        policies = [{'resource_list': removed}]
        inner = resource_group(1, value(NAME), removal_policies=policies)
        return with_names(scaling(inner), names)

    stack = Stack(project, template(['ann', 'bob'], ['0']))
    stack.update(template(['ann', 'cat'], []))
    scale_out(stack, 2)
    assert values(stack) == ['ann', 'cat']


@pytest.mark.parametrize('parent', [scaling, chain])
def test_where_there_is_no_index_a_new_template_is_refused(project, parent):
    leader = {'if': [{'equals': ['%index%', 0]}, 'leader', 'follower']}
    for function in NAME, leader:
        refusal = stacks.refusal(project, with_names(parent(value(function))))
        assert 'uses %index%, but it is not in the resource_def' in refusal


def counted(member, variable='%outer%'):
    return {'group': resource_group(1, member, index_var=variable)}


@pytest.mark.parametrize(
    ('outer', 'middle'),
    [(counted, scaling), (counted, chain), (scaling, chain), (chain, scaling)],
)
def test_a_group_two_levels_down_follows_its_list(project, outer, middle):
    resources = outer(middle(resource_group(2, value(NAME)))['group'])
    stack = Stack(project, with_names(resources))
    assert values(stack) == ['ann', 'bob']
    stack.update(with_names(resources, ['ann', 'cat']))
    assert values(stack) == ['ann', 'cat']
    if outer is scaling:
        scale_out(stack, 2)
        assert values(stack) == ['ann', 'ann', 'cat', 'cat']


def test_one_variable_for_two_groups_around_a_scaling_group_is_refused(project):
    resources = counted(scaling(resource_group(2, value(NAME)))['group'], '%index%')
    assert 'its own index_var' in stacks.refusal(project, with_names(resources))
