"""A ResourceGroup written inside a scaling group or a chain."""

import itertools
from unittest import mock

import pytest
from heat.common import exception, grouputils
from heat.engine import function, rsrc_defn

from heat_plugins.indexing import (
    member_definitions,
    missing_index,
    names,
    update_reason,
)
from heat_plugins.indexing.update_reason import UpdateReason
from tests.support import engine
from tests.unit_heat.indexing.test_index_functions import NAME, group, hot, values


def scaling(member, size=1):
    properties = {'min_size': size, 'max_size': size + 9, 'resource': member}
    return {'type': engine.SCALING_GROUP, 'properties': properties}


def chain(member):
    properties = {
        'resources': [member['type']],
        'resource_properties': member['properties'],
    }
    return {'type': engine.CHAIN, 'properties': properties}


either = pytest.mark.parametrize('parent', [scaling, chain])


def alone(member):
    """Each member becomes a resource of a stack that has no parameters."""
    return {'heat_template_version': '2015-04-30', 'resources': {'group': member}}


def only_member(subject, stock=False):
    loaded = engine.load(hot(subject), stock=stock)
    loaded.validate()
    (member,) = engine.expand(loaded).values()
    return member


@either
@pytest.mark.parametrize(
    ('inner', 'expected'),
    [
        (group(NAME), ['ann', 'bob']),
        (group({'get_param': ['names', '<n>']}, index_var='<n>'), ['ann', 'bob']),
        (group({'if': [{'equals': ['%index%', 0]}, 'a', '%index%']}), ['a', '1']),
        (group({'str_split': [',', 'x,y', '%index%']}), ['x', 'y']),
        (group(NAME, 1, removal_policies=[{'resource_list': ['0']}]), ['bob']),
        (group(NAME, 0), []),
    ],
)
def test_the_group_within_has_an_index(parent, inner, expected):
    assert values(alone(only_member(parent(inner)))) == expected


@either
def test_groups_within_the_group_have_theirs(parent):
    row = group({'get_param': ['matrix', '%index%', '%j%']}, 3, index_var='%j%')
    rows = {'type': engine.GROUP, 'properties': {'count': 2, 'resource_def': row}}
    made = engine.expand(engine.load(alone(only_member(parent(rows)))))
    assert [''.join(values(alone(each))) for each in made.values()] == ['abc', 'def']


@either
@pytest.mark.parametrize(
    'value',
    [
        NAME,
        {'list_join': ['', ['role=', NAME, '%index%']]},
        {'str_replace': {'template': 'N.%index%', 'params': {'N': NAME}}},
        {'digest': ['sha256', '%index%']},
        {'if': [{'equals': ['%index%', '0']}, 'a', 'b']},
        {'map_merge': [{'k%index%': 1}]},
    ],
    ids=lambda each: next(iter(each)),
)
def test_stock_heat_finds_its_own_definition_and_ignores_the_mark(parent, value):
    ours, stock = (only_member(parent(group(value)), each) for each in (False, True))
    assert engine.expand(engine.load(alone(ours), stock=True)) == engine.expand(
        engine.load(alone(stock), stock=True)
    )
    assert list(ours.pop('metadata')) == [member_definitions.METADATA_KEY]
    assert ours == stock


@either
def test_what_works_on_stock_heat_gets_no_mark(parent):
    subject = parent(group({'list_join': ['-', ['n', '%index%']]}))
    assert only_member(subject) == only_member(subject, stock=True)


@either
def test_a_short_list_is_refused(parent):
    with pytest.raises(exception.StackValidationFailed, match='has no entry "2"'):
        only_member(parent(group(NAME, 3)))


def test_a_rolling_update_of_the_group_within_has_its_spare_entries():
    inner = group(NAME, 1)
    inner['update_policy'] = {'rolling_update': {'min_in_service': 1}}
    assert list(
        only_member(scaling(inner))['metadata'][member_definitions.METADATA_KEY]
    ) == [
        '0',
        '1',
    ]


def test_indexes_that_only_some_groups_have_lost_call_for_spares():
    known = names.Removed(maybe=frozenset('0'))
    assert list(names.in_use({'count': 2}, known)) == ['0', '1', '2']


def innermost_values(subject):
    """Expand one level at a time, as Heat's nested stacks do."""
    loaded = engine.load(hot(subject))
    loaded.validate()
    found = list(engine.expand(loaded).values())
    while found[0]['type'] != 'OS::Heat::None':
        nested = [engine.expand(engine.load(alone(member))) for member in found]
        found = [member for members in nested for member in members.values()]
    return [member['properties']['value'] for member in found]


def counted(member, count=1, variable='%outer%'):
    properties = {'count': count, 'index_var': variable, 'resource_def': member}
    return {'type': engine.GROUP, 'properties': properties}


def in_branch(member):
    return counted({'if': [{'equals': [1, 1]}, member, {'type': 'OS::Heat::None'}]})


WRAPPERS = [scaling, chain, counted, in_branch]


@pytest.mark.parametrize(
    'wrappers',
    [
        *itertools.product(WRAPPERS, repeat=2),
        *itertools.product(WRAPPERS[:3], repeat=3),
    ],
    ids=lambda wrappers: '-'.join(wrapper.__name__ for wrapper in wrappers),
)
def test_the_index_is_right_at_any_depth(wrappers):
    subject = group(NAME)
    for wrapper in reversed(wrappers):
        subject = wrapper(subject)
    assert innermost_values(subject) == ['ann', 'bob']
    assert not list(missing_index.find(engine.load(hot(subject))))


@either
def test_both_indexes_reach_through_a_level_that_has_none(parent):
    row = group({'get_param': ['matrix', '%outer%', '%index%']}, 3)
    assert ''.join(innermost_values(counted(parent(row), 2))) == 'abcdef'


@either
@pytest.mark.parametrize('outermost', [counted, scaling, chain])
def test_a_short_list_is_refused_at_any_depth(parent, outermost):
    with pytest.raises(exception.StackValidationFailed, match='has no entry "2"'):
        innermost_values(outermost(parent(group(NAME, 3))))


@either
def test_with_no_index_the_result_is_stock_heats(parent):
    subject = parent({'type': 'OS::Heat::None', 'properties': {'value': NAME}})
    assert only_member(subject) == only_member(subject, stock=True)


def definition(member):
    return rsrc_defn.ResourceDefinition(
        'm', member['type'], member['properties'], member.get('metadata')
    )


def with_members(*members):
    found = [(str(n), definition(each)) for n, each in enumerate(members)]
    return mock.patch.object(grouputils, 'get_member_definitions', return_value=found)


def after_a_signal(stored_from, *members):
    """Return the members once one is added, by a group that stock Heat stored."""
    stock = engine.load(hot(scaling(stored_from)), stock=True)
    stored = function.resolve(stock['group'].properties.data)
    loaded = engine.load(hot(scaling(group(NAME))))
    subject = loaded['group']
    subject._stored_properties_data = stored
    with with_members(*members), subject.frozen_properties():
        return list(subject._create_template(len(members) + 1).t['resources'].values())


def test_a_signal_gives_real_values_to_the_new_member_only():
    old = only_member(scaling(group(NAME)), stock=True)
    kept, added = after_a_signal(group(NAME), old)
    assert kept == old
    assert values(alone(added)) == ['ann', 'bob']


def test_a_signal_goes_by_what_the_last_update_resolved():
    sibling = only_member(scaling(group(NAME)))
    sibling['metadata'][member_definitions.METADATA_KEY]['0']['properties']['value'] = (
        'as it was'
    )
    assert after_a_signal(group(NAME), sibling) == [sibling, sibling]


def test_a_signal_takes_nothing_from_a_template_that_was_never_applied(warnings):
    (added,) = after_a_signal(group('stored'))
    assert values(alone(added)) == ['stored', 'stored']
    assert 'inputs have changed' in warnings[0]


@pytest.mark.parametrize(
    ('reason', 'made_by', 'rolls'),
    [
        (UpdateReason.REQUEST, 'stock', True),
        (UpdateReason.REQUEST, 'us', False),
        (UpdateReason.REQUEST, 'other entries', True),
        (UpdateReason.RESTORE, 'stock', False),
        (UpdateReason.ROLLBACK, 'stock', False),
        (UpdateReason.ROLLBACK, 'other entries', True),
        (UpdateReason.SIGNAL, 'stock', False),
        (UpdateReason.SIGNAL, 'other entries', False),
    ],
)
def test_when_a_scaling_group_rolls(reason, made_by, rolls):
    member = only_member(scaling(group(NAME)), stock=made_by == 'stock')
    if made_by == 'other entries':
        member['metadata'][member_definitions.METADATA_KEY]['1']['properties'][
            'value'
        ] = 'bea'
    loaded = engine.load(hot(scaling(group(NAME))))
    with with_members(member), mock.patch.object(update_reason, 'of', lambda _: reason):
        assert ('resource' in loaded['group'].changes({})) is rolls
