"""What an import, a repair and an inheritance decide, given the API's answers."""

import types

import pytest

from nova_tags import client
from nova_tags.client import (
    importing,
    inheriting,
    records,
    repair,
    sheet_limits,
)
from nova_tags.model import ids

A, B, C = (f'{digit * 8}-1111-4111-8111-{digit * 12}' for digit in 'abc')


def resource(resource_id, kind='instance', name=None, **tags):
    return client.Resource(kind, resource_id, ids.ec2_id('i', resource_id), name, tags)


def holding(*resources, violations=(), refusals=()):
    return types.SimpleNamespace(
        info=lambda: {'resource_types': ['instance', 'volume']},
        resources=lambda *_, **__: resources,
        compliance=lambda **_: violations,
        preview=lambda _: dict(refusals),
    )


def changes(steps):
    return [(step.resource.resource_id, step.changes) for step in steps]


def test_an_import_changes_only_the_cells_that_differ():
    cloud = holding(
        resource(A, env='dev', old='x', unlisted='y'),
        resource(B, name='db', env='prod'),
        resource(C, name='same', env='prod'),
    )
    content = f"""resource_id,name,tag:env,tag:old
        {A.upper()},,prod,
        ,db,prod,'
        {ids.ec2_id('i', C)},renamed,prod,"""
    steps, (warning,) = importing.plan(cloud, content.encode(), remove_empty=True)
    assert changes(steps) == [(A, {'env': 'prod', 'old': None}), (B, {'old': ''})]
    assert warning.startswith(f"Line 4: {C} is named 'same', not 'renamed'")


def test_an_import_warns_of_a_heading_in_another_letter_case():
    cloud = holding(resource(A, env='a'), resource(B, env='b'))
    beside = f'resource_id,tag:ENV\n{A},a\n{B},b'
    (warning,) = importing.plan(cloud, beside.encode()).warnings
    assert "'ENV' is set beside 'env'" in warning
    instead = f'resource_id,tag:ENV,tag:env\n{A},a,'
    assert not importing.plan(cloud, instead.encode(), remove_empty=True).warnings


def test_an_import_names_every_bad_row():
    cloud = holding(
        resource(A, name='twin'),
        resource(B, name='twin', env='x'),
        refusals={0: ['Not allowed.']},
    )
    content = f"""resource_type,resource_id,name,tag:env
        instance,{A},,a
        instance,{A},,b
        instance,{C},,a
        volume,{B},,a
        disk,{B},,a
        ,,twin,a
        instance,,,a
        instance,{B}"""
    with pytest.raises(sheet_limits.BadRows) as caught:
        importing.plan(cloud, content.encode(), remove_empty=True)
    assert [(line, text[:19]) for line, text in caught.value.problems] == [
        (2, 'Not allowed.'),
        (3, 'Line 2 gives the sa'),
        (4, 'No server has the i'),
        (5, 'No volume has the i'),
        (6, "'disk' is not a res"),
        (7, 'Several resources h'),
        (8, 'It has neither a re'),
        (9, 'It ends before the '),
    ]


def test_repairs_that_disagree_are_left_and_the_rest_is_made():
    def violation(key, mend):
        fields = dict.fromkeys(records.Violation._fields)
        return records.Violation(**fields)._replace(resource_id=A, key=key, repair=mend)

    found = [
        violation('env', {'Env': None, 'env': 'prod'}),
        violation('owner', {'owner': 'ann'}),
        violation('owner', {'owner': 'bob'}),
        violation('team', None),
    ]
    plan = repair.plan(
        holding(resource(A, Env='prod'), violations=found), repair.Filters()
    )
    allowed = [step for step in plan.steps if not step.problem]
    assert changes(allowed) == [(A, {'Env': None, 'env': 'prod'})]
    assert [each[1:] for each in repair.expected_outcomes(plan)] == [
        (True, None),
        *[(False, "the policies disagree on 'owner'")] * 2,
        (False, None),
    ]


FAMILY = holding(
    resource('snap', 'snapshot')._replace(parent_ids=['disk']),
    resource('disk', 'volume', env='own')._replace(parent_ids=['web']),
    resource('shared', 'volume')._replace(parent_ids=['web', 'db']),
    resource('foreign', 'volume')._replace(parent_ids=['web'], project_id='other'),
    resource('web', env='prod', team='red', **{'aws:x': 'y'}),
    resource('db', env='prod', team='blue'),
)


def test_heirs_gain_only_what_they_lack_and_their_parents_agree_on():
    steps = inheriting.plan(FAMILY)
    assert changes(steps) == [
        ('disk', {'team': 'red'}),
        ('shared', {'env': 'prod'}),
        ('shared', {}),
        ('snap', {'env': 'own', 'team': 'red'}),
    ]
    assert steps[2].problem == "its servers disagree on 'team'"


def test_inheriting_can_be_narrowed_by_type_and_key():
    assert changes(inheriting.plan(FAMILY, ['snapshot'])) == [('snap', {'env': 'own'})]
    assert changes(inheriting.plan(FAMILY, keys=['env'])) == [
        ('shared', {'env': 'prod'}),
        ('snap', {'env': 'own'}),
    ]
