import pytest

from nova_tags.model import compliance, errors, policies
from nova_tags.model.variables import Variables
from nova_tags.service import policy_validation


def policy(name='p', **given):
    document = policy_validation.parse(name, given, 'mine')
    return policies.Policy(name, 'mine', document)


def policy_set(*some, user=None):
    return compliance.PolicySet(
        some, 'mine', 'instance', Variables.of_login(user, None)
    )


ENV = {'env': {'required': True, 'values': ['prod', 'dev*']}}


@pytest.mark.parametrize(
    ('given', 'cause'),
    [
        ({'keys': ENV, 'moed': 'audit'}, "unknown field 'moed'"),
        ({'keys': {'k': {'requird': True}}}, "unknown field 'requird'"),
        ({'keys': ENV, 'mode': 'on'}, 'mode must be'),
        ({'keys': ENV, 'mode': []}, 'mode must be'),
        ({'keys': ENV, 'projects': []}, 'empty list'),
        ({'keys': ENV, 'projects': {'mine': 1}}, 'must be a list'),
        ({'keys': ENV, 'except_projects': ['mine']}, 'in both'),
        ({'keys': ENV, 'resource_types': ['server']}, 'no resource type'),
        ({}, '1 to 50 keys'),
        ({'keys': {f'k{n}': {} for n in range(51)}}, '1 to 50 keys'),
        ({'keys': {'AWS:k': {}}}, "starts with 'aws:'"),
        ({'keys': {'env': {}, 'Env': {}}}, 'two spellings'),
        ({'keys': {'k': {'values': [7]}}}, '7 in values'),
        ({'keys': {'k': {'values': list(map(str, range(1001)))}}}, 'at most 1000'),
        ({'keys': {'k': {'values': [f'{n}*' for n in range(51)]}}}, 'wildcards'),
        ({'keys': {'k': {'required': 'yes'}}}, 'true or false'),
        ({'keys': {'k': {'required': True, 'values': ['']}}}, 'only be empty'),
        ({'keys': {'k': {'default': '$who'}}}, 'can hold only'),
        ({'keys': {'k': {'default': 'a', 'values': ['b']}}}, 'not one of its values'),
    ],
)
def test_a_bad_policy_is_refused_with_the_cause(given, cause):
    with pytest.raises(errors.InvalidInput, match=cause):
        policy(**given)


@pytest.mark.parametrize(
    ('other', 'contradicts'),
    [
        ({'keys': {'Env': {}}}, True),
        ({'keys': {'env': {'values': ['test', 'qa*']}}}, True),
        ({'keys': {'env': {'default': 'test'}}}, True),
        ({'keys': {'env': {'values': ['dev1']}}}, False),
        ({'keys': {'env': {'values': ['d*']}}}, False),
        ({'keys': {'Env': {}}, 'projects': ['theirs']}, False),
        ({'keys': {'Env': {}}, 'projects': ['*'], 'except_projects': ['mine']}, False),
        ({'keys': {'Env': {}}, 'resource_types': ['volume']}, False),
    ],
)
def test_contradictions(other, contradicts):
    one = policy(keys=ENV, resource_types=['instance'])
    assert any(policies.contradictions(one, policy(**other))) == contradicts


@pytest.mark.parametrize(
    ('tags', 'problem', 'repair'),
    [
        ({}, 'missing', None),
        ({'env': ''}, 'missing', None),
        ({'env': 'prd'}, 'value', None),
        ({'env': 'PROD '}, 'value', {'env': 'prod'}),
        ({'Env': 'Prod'}, 'case', {'Env': None, 'env': 'prod'}),
        ({'Env': 'prod', 'env': 'prod'}, 'case', {'Env': None}),
        ({'Env': 'dev', 'env': 'prod'}, 'case', None),
    ],
)
def test_problems_and_their_repairs(tags, problem, repair):
    rules = policy_set(policy(keys=ENV))
    (violation,) = rules.violations(tags)
    assert (violation.problem, rules.repair(violation, tags)) == (problem, repair)


def test_a_default_must_suit_every_policy_and_be_known():
    owner = policy(keys={'owner': {'required': True, 'default': '$user'}})
    assert policy_set(owner, user='ann').defaults({}) == {'owner': 'ann'}
    assert policy_set(owner, user='ann').defaults({'Owner': 'bob'}) == {}
    assert policy_set(owner).defaults({}) == {}
    narrow = policy(keys={'owner': {'values': ['bob']}})
    assert policy_set(owner, narrow, user='ann').defaults({}) == {}


def test_a_message_has_the_policy_the_key_and_the_nearest_value():
    (violation,) = policy_set(policy('base', keys=ENV)).violations({'env': 'prd'})
    assert violation.message == (
        "The tag policy 'base' does not allow 'prd' for 'env'. "
        "Allowed: 'prod', 'dev*'. The nearest is 'prod'."
    )


def test_a_field_from_a_newer_server_is_left_for_the_server_to_enforce():
    view = {'name': 'new', 'project_id': None, 'mode': 'enforce', 'projects': ['*']}
    keys = {'env': {'required': True, 'pattern': 'p.*'}}
    policy = policies.Policy.from_view({**view, 'keys': keys, 'backups': []})
    assert policy.keys['env'].is_required and policy.keys['env'].allows('anything')
    assert policy.unknown_fields == ['backups', 'pattern']
    assert policies.Policy.from_view(view).keys == {}
    assert policies.Policy.from_view(view).unknown_fields == []
