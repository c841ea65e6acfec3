import contextlib
import dataclasses

import pytest
from hypothesis import given
from hypothesis import strategies as st
from oslo_context import context

from nova_tags.model import errors, paging
from nova_tags.model.policies import Policy
from nova_tags.model.records import ResourceKey
from nova_tags.model.rule_kinds.base import MISSING
from nova_tags.model.rules import Edit, Option
from nova_tags.providers import lookup
from nova_tags.service.enforcement import WriteContext, WriteValidator

KEYS = {
    'env': {'required': True, 'values': ['prod']},
    'owner': {'default': '$user'},
    'cost': {'protected': True},
}
THEIRS = 32 * 'b'
ENFORCED = {'mode': 'enforce', 'keys': KEYS}


class Keystone:
    """Has the projects of one cloud, in two domains."""

    NAMES = {'mine': 'shop', THEIRS: 'lab', 32 * 'c': 'twin', 32 * 'd': 'twin'}

    def __init__(self, is_admin):
        self._is_admin = is_admin

    def get(self, service, path):
        path, _, name = path.partition('?name=')
        if not self._is_admin:
            return None
        if name:
            return {'projects': [{'id': i} for i, n in self.NAMES.items() if n == name]}
        return {'project': {}} if path.rpartition('/')[2] in self.NAMES else None


@pytest.fixture
def keystone():
    return lambda who: dataclasses.replace(
        who, remote=Keystone('admin' in who.context.roles)
    )


def references(*texts):
    return lookup.references([(text, None) for text in texts])


_keys = st.sampled_from(['a', 'A', 'a ', 'b', 'B', 'c'])
_values = st.sampled_from(['', 'x', 'X', 'xy', 'z'])
_rules = st.fixed_dictionaries(
    {},
    optional={
        'required': st.booleans(),
        'values': st.lists(st.sampled_from(['x', 'x*', 'z']), min_size=1),
        'default': st.sampled_from(['x', 'z']),
    },
)
_policies = st.lists(
    st.dictionaries(st.sampled_from('ab'), _rules, min_size=1).map(
        lambda keys: Policy('p', None, {**ENFORCED, 'projects': ['*'], 'keys': keys})
    ),
    min_size=1,
    max_size=3,
)
_edits = st.dictionaries(_keys, st.none() | _values, max_size=3).map(Edit.of) | st.just(
    Edit(remove_all_user_tags=True)
)


@given(
    _policies,
    st.dictionaries(_keys, _values),
    st.lists(_edits, max_size=12),
    st.sets(st.sampled_from([Option.KEEP, Option.DEFAULTS])),
)
def test_no_accepted_write_spoils_a_key_and_a_repair_mends_one(
    policies, tags, edits, options
):
    def spoiled(held):
        return {each.key for each in policy_set.violations(held)}

    validator = WriteValidator(
        WriteContext(context.RequestContext(), 'native', options), policies
    )
    resource_key, policy_set = (
        ResourceKey('p', 'instance', ''),
        validator.policy_sets.of('p', 'instance'),
    )
    for edit in edits:
        with contextlib.suppress(errors.PolicyViolation):
            after = validator.validate(resource_key, tags, edit)
            assert spoiled(after) <= spoiled(tags)
            tags = after
        for violation in policy_set.violations(tags):
            if repair := policy_set.repair(violation, tags):
                mended = validator.validate(resource_key, tags, Edit.of(repair))
                assert violation.key not in spoiled(mended)


def test_what_each_writer_may_do(policies, tags, things, caller):
    def write(changes, role='member', options=(), **more):
        who = dataclasses.replace(
            caller(role, user_name='ann', **more), options=options
        )
        return tags.change(who, thing, Edit.of(changes))[0].after

    thing = references(things.add())
    policies.set(caller('manager'), 'p', ENFORCED)
    assert write({'other': '', 'cost': '1'}) == {'other': '', 'cost': '1'}
    for role, options in [('admin', ()), ('member', [Option.REPORT])]:
        with pytest.raises(errors.PolicyViolation):
            write({'env': 'test'}, role, options)
    assert write({'env': 'test'}, options=[Option.REPORT], service_roles=['service'])
    for value in ('2', None):
        with pytest.raises(errors.ProtectedKey):
            write({'cost': value})
    assert write({'cost': '2'}, 'admin')['cost'] == '2'
    gone = dict.fromkeys(['other', 'cost', 'env'])
    assert write(gone, options=[Option.KEEP, Option.DEFAULTS]) == {
        'cost': '2',
        'env': 'test',
        'owner': 'ann',
    }
    policies.set(caller('manager'), 'p', {'keys': KEYS})
    assert write(gone) == {'owner': 'ann'}


def test_whose_a_policy_is(policies, caller, keystone):
    def seen(who):
        return [(p.project_id, p.document['projects']) for p in policies.visible(who)]

    admin = caller('admin', 'ops')
    manager = caller('manager')
    manager.context.roles.append('reader')
    policies.set(manager, 'p', {'keys': {'Env': {}}})
    with pytest.raises(errors.Forbidden):
        policies.set(manager, 'p', {**ENFORCED, 'projects': ['mine', THEIRS]})
    _, (warning,), _ = policies.set(
        keystone(admin), 'p', {**ENFORCED, 'projects': ['mine', THEIRS]}
    )
    assert "'p' of project mine: it spells 'env' as 'Env'" in warning
    assert seen(manager) == [(None, ['mine']), ('mine', ['mine'])]
    assert (seen(admin), seen(caller(project='c'))) == ([(None, ['mine', THEIRS])], [])

    policies.delete(manager, 'p')
    with pytest.raises(errors.Forbidden):
        policies.delete(manager, 'p')
    with pytest.raises(errors.Forbidden):
        policies.set(manager, 'p', {'keys': {'k': {}}})
    assert seen(manager) == [(None, ['mine'])]


def test_the_limit_of_policies(policies, caller):
    for number in [*range(50), 0]:
        policies.set(caller('admin'), f'p{number}', ENFORCED)
    with pytest.raises(errors.TooManyPolicies):
        policies.set(caller('admin'), 'more', ENFORCED)
    assert len(policies.visible(caller())) == 50


@pytest.mark.parametrize(('limit', 'examined'), [(1, 9), (2, 9), (3, 2), (100, 1)])
def test_pages_hold_each_violation_once(
    policies, compliance, tags, things, caller, monkeypatch, limit, examined
):
    monkeypatch.setattr(paging, 'MAX_EXAMINED', examined)
    made = sorted(things.add() for _ in range(6))
    things.add('theirs', shared=True)
    tags.change(caller(), references(*made[1:4]), Edit({'env': 'prod'}))
    for name in 'abc':
        policies.set(caller('admin'), name, ENFORCED)
    seen, marker = [], ''
    while marker is not None:
        page, marker = compliance.report(caller(), [], [], None, limit, marker)
        seen += [(f.entry.resource_key[2], f.violation.policy.name) for f in page]
        assert {each.violation.problem for each in page} <= {MISSING}
    assert seen == [(each, name) for each in made[:1] + made[4:] for name in 'abc']


def test_a_projects_name_is_resolved_or_refused(policies, caller, keystone):
    admin = keystone(caller('admin', 'ops'))

    def scope(who, **fields):
        stored, *_ = policies.set(who, 'p', {**ENFORCED, **fields})
        return stored.document['projects'], stored.document.get('except_projects')

    assert scope(admin, projects=['lab', THEIRS, 'mine']) == ([THEIRS, 'mine'], None)
    assert scope(admin, projects='*', except_projects='lab') == (['*'], [THEIRS])
    for fields, cause in [
        ({'projects': ['typo']}, "no project has the name or id 'typo'"),
        ({'projects': '*', 'except_projects': ['twin']}, 'several domains'),
        ({'projects': [THEIRS], 'except_projects': ['lab']}, 'in both'),
    ]:
        with pytest.raises(errors.InvalidInput, match=cause):
            scope(admin, **fields)
    policies.delete(admin, 'p')

    manager = keystone(caller('manager', project_name='shop'))
    assert scope(manager, projects='shop') == (['mine'], None)
    with pytest.raises(errors.Forbidden, match="'lab'"):
        scope(manager, except_projects=['lab'])


@pytest.mark.parametrize(
    'blank', [' ', '\t\r\n', '\xa0', '\u3000', '\u200b', '\ufeff ', '\u3164', '\u2800']
)
def test_a_value_of_white_space_is_missing(blank):
    keys = {'team': {'required': True}, 'owner': {'required': True, 'default': 'ops'}}
    policy = Policy('p', None, {**ENFORCED, 'projects': ['*'], 'keys': keys})
    validator = WriteValidator(
        WriteContext(context.RequestContext(), 'native'), [policy]
    )
    policy_set = validator.policy_sets.of('p', 'instance')

    tags = {'team': f'{blank}a', 'owner': blank}
    assert validator.validate_new('p', 'instance', tags) == {**tags, 'owner': 'ops'}
    (violation,) = policy_set.violations(tags)
    assert violation.problem == MISSING
    assert policy_set.repair(violation, tags) == {'owner': 'ops'}
    with pytest.raises(errors.PolicyViolation, match="requires the tag 'team'"):
        validator.validate(
            ResourceKey('p', 'instance', ''), tags, Edit({'team': blank})
        )


def test_only_a_policy_that_binds_a_new_project_waits_for_the_workers(
    policies, caller, waits
):
    def has_waited(name, **fields):
        waits.clear()
        policies.set(caller('admin'), name, {**ENFORCED, **fields})
        return bool(waits)

    assert not has_waited('p', mode='audit')
    assert not has_waited('p', resource_types=['volume'])
    assert has_waited('p')
    assert not has_waited('q')
    assert has_waited('cloud', projects='*', except_projects=[THEIRS])
    assert not has_waited('cloud', projects='*', except_projects=[THEIRS, 32 * 'c'])
    assert has_waited('cloud', projects='*')


def test_a_write_obeys_a_policy_that_is_stored_while_it_waits(
    policies, tags, store, things, caller, monkeypatch
):
    update = store.update

    def update_after_a_put(*arguments):
        monkeypatch.setattr(store, 'update', update)
        policies.set(caller('manager'), 'p', ENFORCED)
        return update(*arguments)

    monkeypatch.setattr(store, 'update', update_after_a_put)
    thing = references(things.add())
    with pytest.raises(errors.PolicyViolation):
        tags.change(caller(), thing, Edit({'env': 'bad'}))
    assert tags.show(caller('reader'), thing[0])[1] == {}
