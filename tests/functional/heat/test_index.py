import json
import pathlib

import pytest
from heatclient import exc

from tests.support import faults, stacks
from tests.support.stacks import Stack, hot, resource, resource_group

EXAMPLES = pathlib.Path(__file__).parents[3] / 'examples' / 'templates'
NAME = {'get_param': ['names', '%index%']}


def value(of):
    return resource('OS::Heat::Value', value=of)


def named(names, count=None, policy=None, member=None, **properties):
    group = resource_group(
        len(names) if count is None else count, member or value(NAME), **properties
    )
    if policy:
        group['update_policy'] = policy
    return hot(
        {'group': group},
        {'values': {'get_attr': ['group', 'attributes', 'value']}},
        parameters={'names': {'type': 'json', 'default': names, 'hidden': True}},
    )


def touched(stack):
    """Return the members that were ever updated."""
    return {
        each.resource_name
        for each in stack.user.heat.resources.list(stack['group'])
        if 'UPDATE' in each.resource_status
    }


def test_the_example_of_names(project):
    stack = Stack(project, (EXAMPLES / 'names_from_a_list.yaml').read_text())
    before = {
        index: project.server(each) for index, each in stack.members('servers').items()
    }
    assert {index: each['name'] for index, each in before.items()} == {
        '0': 'alpha',
        '1': 'bravo',
    }
    assert project.tags.get('instance', before['0']['id'])['role'] == 'leader'
    assert project.tags.get('instance', before['1']['id'])['role'] == 'follower'

    stack.update(parameters={'server_names': 'alpha,bravo,charlie', 'count': 3})
    after = {
        index: project.server(each) for index, each in stack.members('servers').items()
    }
    assert after.pop('2')['name'] == 'charlie'
    assert after == before


def test_the_example_of_fixed_addresses(project):
    stack = Stack(project, (EXAMPLES / 'fixed_addresses.yaml').read_text())
    assert {
        index: project.server(each)['addresses']['fixed'][0]['addr']
        for index, each in stack.members('servers').items()
    } == {'0': '10.9.0.11', '1': '10.9.0.12'}


def test_member_n_reads_member_n_of_another_group(project):
    def template(names):
        document = named(names)
        read = {
            'path': {'get_attr': ['group', 'resource.<n>.value']},
            'list': {'get_attr': ['list', 'value', '<n>']},
            'branch': {
                'if': [{'equals': ['<n>', 1]}, {'get_attr': ['late', 'value']}, 'no']
            },
        }
        document['resources'] |= {
            'list': value(['x', 'y']),
            'late': value('yes'),
            'readers': resource_group(len(names), value(read), index_var='<n>'),
        }
        document['outputs']['read'] = {'value': {'get_attr': ['readers', 'value']}}
        return document

    stack = Stack(project, template(['ann', 'bob']))
    assert stack.output('read') == [
        {'path': 'ann', 'list': 'x', 'branch': 'no'},
        {'path': 'bob', 'list': 'y', 'branch': 'yes'},
    ]
    stack.update(template(['ann', 'cat']))
    assert stack.output('read')[1]['path'] == 'cat'
    stack.update(template(['ann', 'cat', 'dan']), 'UPDATE_FAILED')
    assert (
        'For index 2: The attribute "value" of "list" has no entry "2"' in stack.reason
    )
    stack.delete()


@pytest.mark.parametrize(
    'policy',
    [
        None,
        {
            'batch_create': {'max_batch_size': 2},
            'rolling_update': {'max_batch_size': 2, 'min_in_service': 1},
        },
    ],
    ids=['at once', 'in batches'],
)
def test_only_the_members_whose_entries_change_are_touched(project, policy):
    stack = Stack(project, named(['a', 'b', 'c'], policy=policy))
    stack.update(named(['a', 'b', 'c', 'd'], policy=policy))
    assert touched(stack) == set()
    stack.update(named(['a', 'B', 'c'], policy=policy))
    assert touched(stack) == {'1'}
    assert stack.output('values') == {'0': 'a', '1': 'B', '2': 'c'}


def test_a_rolling_update_that_needs_a_spare_entry_fails_before_it_starts(project):
    policy = {'rolling_update': {'min_in_service': 2}}
    stack = Stack(project, named(['a'], policy=policy))
    stack.update(named(['a', 'b'], policy=policy))
    stack.update(named(['a', 'B'], policy=policy), 'UPDATE_FAILED')
    assert 'The parameter "names" has no entry "2"' in stack.reason
    assert touched(stack) == set()
    stack.update(named(['a', 'B', 'spare'], 2, policy))
    assert stack.output('values') == {'0': 'a', '1': 'B'}


def test_removed_members_need_no_entry(project):
    names = {'0': 'a', '1': 'b', '2': 'c'}
    stack = Stack(project, named(names))
    del names['0']
    stack.update(
        named(
            names, removal_policies=[{'resource_list': [stack.members('group')['0']]}]
        )
    )
    stack.update(named(names | {'3': 'd'}))
    assert stack.output('values') == {'1': 'b', '2': 'c', '3': 'd'}
    with pytest.raises(exc.HTTPBadRequest, match='"names" has no entry "4"'):
        stack.update(named(names | {'3': 'd'}, 4))


def test_groups_within_groups_use_both_indexes_with_no_more_nesting(project):
    def template(rows):
        cell = value({'get_param': ['names', '%index%', '%j%']})
        return named(rows, member=resource_group(2, cell, index_var='%j%'))

    stack = Stack(project, template([['a', 'b'], ['c', 'd']]))
    stack.update(template([['a', 'b'], ['c', 'D']]))
    assert stack.output('values') == {'0': ['a', 'b'], '1': ['c', 'D']}
    leaves = project.heat.resources.list(
        stack.path, nested_depth=2, filters={'type': 'OS::Heat::Value'}
    )
    statuses = [
        each.resource_status
        for each in leaves
        if each.resource_type == 'OS::Heat::Value'
    ]
    assert sorted(statuses) == ['CREATE_COMPLETE'] * 3 + ['UPDATE_COMPLETE']


def test_a_nested_template_is_checked_once_its_parameters_are_known(project):
    inner = named([], 2)
    template = hot(
        {
            'source': value(['a', 'b']),
            'nested': resource('inner.yaml', names={'get_attr': ['source', 'value']}),
        },
        {'values': {'get_attr': ['nested', 'values']}},
    )
    assert Stack(project, template, files={'inner.yaml': inner}).output('values') == {
        '0': 'a',
        '1': 'b',
    }


def test_previews_show_each_member(project):
    preview = project.heat.stacks.preview(
        stack_name='p', template=named(['ann', 'bob'])
    )
    (members,) = preview.resources
    assert sorted(each['properties']['value'] for each in members) == ['ann', 'bob']

    stack = Stack(project, named(['ann', 'bob']))
    changes = project.heat.stacks.preview_update(
        stack.path, template=named(['ann', 'cat', 'dan']), show_nested=True
    )['resource_changes']
    by_kind = {
        kind: {each['resource_name'] for each in listed}
        for kind, listed in changes.items()
    }
    assert (by_kind['added'], by_kind['unchanged']) == ({'2'}, {'0'})
    assert '1' in by_kind['updated']


def test_a_member_that_lacks_a_key_gets_the_default(project):
    size = {'get_param': ['names', '%index%', 'size']}
    member = value({'if': [{'equals': [size, '']}, 'small', size]})
    stack = Stack(project, named([{'size': 'big'}, {}], member=member))
    assert stack.output('values') == {'0': 'big', '1': 'small'}


def test_a_short_list_is_refused_and_hidden_values_stay_hidden(project):
    message = stacks.refusal(project, named(['s3cret'], 2))
    assert 'For index 1: The parameter "names" has no entry "1"' in message
    template = named(['x'])
    del template['outputs']['values']
    stack = Stack(project, template, parameters={'names': json.dumps(['s3cret'])})
    shown = [
        message,
        project.heat.stacks.get(stack.path),
        project.heat.stacks.template(stack.path),
        stack.events('group'),
    ]
    assert 's3cret' not in repr(shown)


@pytest.mark.restarts_heat
def test_the_first_update_fills_in_what_stock_heat_left_empty(sandbox, project):
    template = named(['ann', 'bob'])
    template['resources']['working'] = resource_group(
        2, value({'list_join': ['-', ['n', '%index%']]})
    )
    with faults.reconfigured(sandbox, 'heat', ours=False):
        stack = Stack(project, template)
        assert stack.output('values') == {'0': '', '1': ''}
    stack.update()
    assert stack.output('values') == {'0': 'ann', '1': 'bob'}
    assert {
        each.resource_status for each in project.heat.resources.list(stack['working'])
    } == {'CREATE_COMPLETE'}
