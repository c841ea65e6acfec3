"""Validation by the policies, in Heat's engine with no cloud behind it."""

import json

import pytest
from heat.common import exception
from heat.engine import resources

from heat_plugins import catalog
from heat_plugins.tagging import policies
from nova_tags.model.policies import Policy
from tests.support import engine
from tests.unit_heat.tagging.test_mixin import Thing

KEYS = {
    'env': {'required': True, 'values': ['prod']},
    'by': {'required': True, 'default': 'me'},
}
LATE = {'list_join': ['', ['pr', {'get_attr': ['other', 'rest']}]]}


def thing(**tags):
    return {'type': 'My::Thing', 'properties': {'ec2_tags': tags}}


def group(member, **more):
    return {'type': engine.GROUP, 'properties': {'resource_def': member, **more}}


def empty(member):
    properties = {'resource': member, 'min_size': 0, 'max_size': 1}
    return {'type': engine.SCALING_GROUP, 'properties': properties}


def nested(env):
    return {'type': 'inner.yaml', 'properties': {'env': env}}


def hot(subject, **sections):
    parts = {'it': subject, 'other': {'type': 'OS::Heat::None'}}
    return {'heat_template_version': '2021-04-16', 'resources': parts, **sections}


def validate(monkeypatch, subject, tags=(), strict=True):
    policy = Policy('p', None, {'projects': ['*'], 'keys': KEYS})
    monkeypatch.setattr(policies, 'enforced', lambda _: [policy])
    inner = hot(
        thing(env={'get_param': 'env'}),
        parameters={'env': {'type': 'string', 'default': 'unset'}},
    )
    loaded = engine.load(hot(subject), files={'inner.yaml': json.dumps(inner)})
    ours = catalog.resource_mapping() | {'My::Thing': Thing}
    for name in engine.GROUP, engine.SCALING_GROUP, 'My::Thing':
        resources.global_env().register_class(name, ours[name])
    loaded.tags, loaded.strict_validate = list(tags), strict
    loaded.validate()


@pytest.mark.parametrize(
    ('subject', 'cause'),
    [
        (thing(), 'requires'),
        (thing(other=LATE), 'requires'),
        (thing(env='dev'), 'does not allow'),
        (nested('dev'), 'does not allow'),
        (group(nested('dev')), 'does not allow'),
        (group(thing(), ec2_tags={'env': 'dev'}), 'does not allow'),
        (empty(thing()), 'requires'),
        (empty(nested('dev')), 'does not allow'),
    ],
)
def test_what_would_break_a_policy_is_refused(monkeypatch, subject, cause):
    with pytest.raises(exception.StackValidationFailed, match=f"'p' {cause}"):
        validate(monkeypatch, subject)


@pytest.mark.parametrize(
    'subject',
    [
        thing(env='prod'),
        thing(env=LATE),
        nested(LATE),
        nested({'get_attr': ['other', 'all']}),
        group(nested(LATE)),
        group(thing(env=LATE)),
        group(thing(env={'get_attr': ['other', '%index%']})),
        group(thing(), ec2_tags={'env': LATE}),
        group(group(thing()), ec2_tags={'env': 'prod'}),
        empty({'type': 'No::Such::Type'}),
        {**thing(), 'external_id': 'x'},
    ],
)
def test_what_complies_or_cannot_be_told_yet_passes(monkeypatch, subject):
    validate(monkeypatch, subject)


def test_the_stacks_tags_count_and_without_a_stack_none_is_missed(monkeypatch):
    validate(monkeypatch, group(thing()), tags=['env=prod'])
    validate(monkeypatch, group(thing()), strict=False)
    with pytest.raises(exception.StackValidationFailed, match='does not allow'):
        validate(monkeypatch, thing(env='dev'), strict=False)
