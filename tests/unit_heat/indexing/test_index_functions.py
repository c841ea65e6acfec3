import hashlib

import pytest
from heat.common import exception

from tests.support import engine

PARAMETERS = {
    'names': ['ann', 'bob'],
    'by_key': {'node-0': {'ip': 'a'}, 'node-1': {'ip': 'b'}},
    'literal': {'%index%': 'as written'},
    'matrix': [['a', 'b', 'c'], ['d', 'e', 'f']],
    'settings': [{'flavor': 'big'}, {}],
    'order': [1, 0],
    'text0': 'first',
    'text1': 'second-%index%',
}
NAME = {'get_param': ['names', '%index%']}


def group(value, count=2, metadata=None, **properties):
    member = {'type': 'OS::Heat::None', 'properties': {'value': value}}
    if metadata:
        member['metadata'] = metadata
    return {
        'type': engine.GROUP,
        'properties': {'count': count, 'resource_def': member, **properties},
    }


def hot(subject, **sections):
    declared = {
        name: {
            'type': 'string' if isinstance(value, str) else 'json',
            'default': value,
            'hidden': True,
        }
        for name, value in PARAMETERS.items()
    }
    others = {name: {'type': 'OS::Heat::None'} for name in ('port0', 'port1')}
    return {
        'heat_template_version': '2021-04-16',
        'parameters': declared,
        'resources': {'group': subject, **others},
        **sections,
    }


def cfn(value):
    subject = group(value)
    return {
        'AWSTemplateFormatVersion': '2010-09-09',
        'Parameters': {
            'names': {'Type': 'CommaDelimitedList', 'Default': 'ann,bob'},
            'p0': {'Type': 'String', 'Default': 'x'},
            'p1': {'Type': 'String', 'Default': 'y'},
        },
        'Mappings': {'m': {'n0': {'k': 'x'}, 'n1': {'k': 'y'}}},
        'Conditions': {'first': {'Fn::Equals': ['%index%', '0']}},
        'Resources': {
            'group': {'Type': subject['type'], 'Properties': subject['properties']}
        },
    }


def members(document, **arguments):
    loaded = engine.load(
        document, files={'0.sh': 'zero', '1.sh': 'one', 't': 'n%index%'}, **arguments
    )
    loaded.validate()
    return engine.expand(loaded)


def values(document):
    return [each['properties'].get('value') for each in members(document).values()]


@pytest.mark.parametrize(
    ('value', 'expected'),
    [
        (NAME, ['ann', 'bob']),
        ({'get_param': ['by_key', 'node-%index%', 'ip']}, ['a', 'b']),
        ({'get_param': 'text%index%'}, ['first', 'second-1']),
        ({'get_param': ['names', {'get_param': ['order', '%index%']}]}, ['bob', 'ann']),
        (
            [{'deep': [NAME, '%index%']}],
            [[{'deep': ['ann', '0']}], [{'deep': ['bob', '1']}]],
        ),
        ({'list_join': ['-', [NAME, '%index%']]}, ['ann-0', 'bob-1']),
        (
            {'str_replace': {'template': 'N.%index%', 'params': {'N': NAME}}},
            ['ann.0', 'bob.1'],
        ),
        (
            {
                'str_replace_vstrict': {
                    'template': 'h0 h1',
                    'params': {'h%index%': 'me'},
                }
            },
            ['me h1', 'h0 me'],
        ),
        (
            {
                'get_param': [
                    'by_key',
                    {'str_replace': {'template': 'X-%index%', 'params': {'X': 'node'}}},
                    'ip',
                ]
            },
            ['a', 'b'],
        ),
        ({'str_split': [',', 'x,y', '%index%']}, ['x', 'y']),
        ({'get_file': '%index%.sh'}, ['zero', 'one']),
        (
            {'digest': ['sha256', '%index%']},
            [hashlib.sha256(n).hexdigest() for n in (b'0', b'1')],
        ),
        (
            {
                'repeat': {
                    'for_each': {'X': {'get_param': ['matrix', '%index%']}},
                    'template': 'X%index%',
                }
            },
            [['a0', 'b0', 'c0'], ['d1', 'e1', 'f1']],
        ),
        ({'map_merge': [{'k%index%': 1}, {'k0': 2}]}, [{'k0': 2}, {'k0': 2, 'k1': 1}]),
        ({'map_replace': [{'a': 1}, {'keys': {'a': NAME}}]}, [{'ann': 1}, {'bob': 1}]),
        ({'filter': [[NAME], {'get_param': 'names'}]}, [['bob'], ['ann']]),
        ({'list_concat_unique': [['0'], ['%index%']]}, [['0'], ['0', '1']]),
        ({'contains': [NAME, ['bob']]}, [False, True]),
        ({'make_url': {'host': NAME, 'path': '/%index%'}}, ['//ann/0', '//bob/1']),
        ({'yaql': {'expression': 'int($.data) + 10', 'data': '%index%'}}, [10, 11]),
        ({'if': [{'equals': ['%index%', 0]}, 'leader', NAME]}, ['leader', 'bob']),
        ({'if': [{'equals': [NAME, 'bob']}, 'yes']}, [None, 'yes']),
        ({'if': ['follower', NAME, {'get_resource': 'port0'}]}, ['port0', 'bob']),
        ({'if': ['always', NAME, {'get_resource': 'absent'}]}, ['ann', 'bob']),
    ],
    ids=lambda each: str(each)[:40],
)
def test_hot_functions(value, expected):
    conditions = {
        'always': True,
        'leader': {'equals': ['%index%', '0']},
        'follower': {'not': 'leader'},
    }
    assert values(hot(group(value), conditions=conditions)) == expected


@pytest.mark.parametrize(
    ('value', 'expected'),
    [
        ({'Fn::Select': ['%index%', {'Ref': 'names'}]}, ['ann', 'bob']),
        ({'Fn::Select': ['k%index%', '{"k0": "x", "k1": "y"}']}, ['x', 'y']),
        ({'Fn::FindInMap': ['m', 'n%index%', 'k']}, ['x', 'y']),
        (
            {'Fn::Base64': {'Fn::Join': ['', [{'Ref': 'p%index%'}, '%index%']]}},
            ['x0', 'y1'],
        ),
        ({'Fn::Replace': [{'$p': {'Ref': 'p%index%'}}, '$p!']}, ['x!', 'y!']),
        ({'Fn::Split': ['%index%', 'a0b1c']}, [['a', 'b1c'], ['a0b', 'c']]),
        ({'Fn::If': ['first', 'x', 'y']}, ['x', 'y']),
    ],
    ids=lambda each: str(each)[:40],
)
def test_cfn_functions(value, expected):
    assert values(cfn(value)) == expected


def test_a_custom_variable_works_in_metadata_too():
    subject = group(
        '%index%', metadata={'who': {'get_param': ['names', '<n>']}}, index_var='<n>'
    )
    assert members(hot(subject))['1'] == {
        'type': 'OS::Heat::None',
        'properties': {'value': '%index%'},
        'metadata': {'who': 'bob'},
    }


def test_both_branches_of_an_indexed_condition_are_dependencies():
    value = {
        'if': [
            {'equals': ['%index%', '0']},
            {'get_attr': ['port0', 'a']},
            {'get_resource': 'port1'},
        ]
    }
    loaded = engine.load(hot(group(value)))
    assert {each.name for each in loaded.dependencies.requires(loaded['group'])} == {
        'port0',
        'port1',
    }


@pytest.mark.parametrize(
    'value',
    [
        'plain-%index%',
        {'key-%index%': {'get_param': 'text1'}},
        {'get_param': ['literal', '%index%']},
        {'get_param': ['names', 7]},
        {'list_join': ['-', ['a', '%index%', {'get_param': 'text1'}]]},
        {'str_replace': {'template': 'n%index%', 'params': {'0': 'zero', '1': 'one'}}},
        {'str_replace': {'template': {'get_file': 't'}, 'params': {'%index%': 'mine'}}},
        {
            'str_replace': {
                'template': {'get_file': 't'},
                'params': {'n%index%': 'whole'},
            }
        },
        {
            'repeat': {
                'for_each': {'%index%': ['a', 'b']},
                'template': {'list_join': ['', ['x', '%index%']]},
            }
        },
        {'if': [False, '%index%']},
        {'if': [False, '%index%', None]},
    ],
    ids=lambda each: str(each)[:50],
)
@pytest.mark.parametrize('inner_variable', [None, '%index%', '%inner%'])
def test_what_works_on_stock_heat_gives_the_same_members(value, inner_variable):
    subject = group(value, metadata={'stays': '%index%'})
    if inner_variable:
        subject['properties']['index_var'] = inner_variable
        subject['properties']['resource_def']['properties']['more'] = {
            'list_join': ['', ['%inner%', '%index%']]
        }
        subject = {
            'type': engine.GROUP,
            'properties': {'count': 2, 'resource_def': subject},
        }
    assert members(hot(subject)) == members(hot(subject), stock=True)


@pytest.mark.parametrize(
    ('document', 'message'),
    [
        (hot(group(NAME, 3)), 'For index 2: The parameter "names" has no entry "2"'),
        (
            hot(group(NAME, removal_policies=[{'resource_list': [0]}])),
            'For index 2: The parameter "names"',
        ),
        (
            hot(group({'get_param': ['by_key', 'n%index%']})),
            'The parameter "by_key" has no entry "n0"',
        ),
        (hot(group({'get_param': 'text%index%'}, 3)), 'no entry "text2"'),
        (
            cfn({'Fn::Select': ['1%index%', {'Ref': 'names'}]}),
            'The parameter "names" has no entry "10"',
        ),
        (
            cfn({'Fn::FindInMap': ['m', 'x%index%', 'k']}),
            "For index 0: There is no entry 'x0'",
        ),
        (
            hot(group({'get_resource': 'port%index%'})),
            'resource name "port%index%": Heat works out',
        ),
        (hot(group({'get_attr': ['port%index%', 'a']})), 'resource name "port%index%"'),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_validation_names_what_is_missing_but_no_value(document, message):
    with pytest.raises(exception.StackValidationFailed) as caught:
        engine.load(document).validate()
    assert message in str(caught.value)
    assert 'ann' not in str(caught.value).replace('cannot', '')


def test_a_key_after_the_index_is_optional_and_can_have_a_default():
    flavor = {'get_param': ['settings', '%index%', 'flavor']}
    assert values(hot(group(flavor))) == ['big', '']
    or_small = {'if': [{'equals': [flavor, '']}, 'small', flavor]}
    assert values(hot(group(or_small))) == ['big', 'small']
    for subject in group(flavor, 3), group({'get_param': ['by_key', 'x', '%index%']}):
        with pytest.raises(exception.StackValidationFailed, match='has no entry'):
            values(hot(subject))


def test_only_the_indexes_in_use_need_entries():
    assert values(hot(group({'get_param': ['by_key', 'absent%index%']}, 0))) == []
    subject = group(
        {'get_param': ['by_key', 'node-%index%', 'ip']},
        1,
        removal_policies=[{'resource_list': ['0']}],
    )
    assert values(hot(subject)) == ['b']


def test_an_inner_group_can_use_both_indexes():
    inner = group({'get_param': ['matrix', '%index%', '%j%']}, 3, index_var='%j%')
    outer = {'type': engine.GROUP, 'properties': {'count': 2, 'resource_def': inner}}
    # Each member becomes a resource of a stack that has no parameters.
    assert [
        values({'heat_template_version': '2015-04-30', 'resources': {'group': each}})
        for each in members(hot(outer)).values()
    ] == PARAMETERS['matrix']
    inner['properties']['count'] = 4
    with pytest.raises(
        exception.StackValidationFailed, match='"matrix" has no entry "3"'
    ):
        members(hot(outer))


@pytest.mark.parametrize('version', ['2013-05-23', '2015-04-30', '2016-04-08'])
def test_a_version_of_hot_that_has_no_conditions(version):
    members = engine.expand(
        engine.load(hot(group(NAME), heat_template_version=version))
    )
    values = [member['properties']['value'] for member in members.values()]
    assert values == ['ann', 'bob']
