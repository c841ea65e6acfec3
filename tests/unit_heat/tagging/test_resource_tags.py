import pytest

from heat_plugins.tagging import api, automatic, policies, state
from heat_plugins.tagging.resource_tags import ResourceTags
from nova_tags import client
from nova_tags.model import protocol
from nova_tags.model.policies import Policy

OWN = {protocol.STACK_ID: 'arn/ours', protocol.STACK_NAME: 'ours'}
LOST, REFUSED = client.Unavailable('no answer'), client.Refused('no', 403)
KEYS = {'env': {'values': ['prod']}, 'cc': {'protected': True}}
POLICY = Policy('p', None, {'projects': ['*'], 'keys': KEYS})


class Cloud:
    region = 'R'

    def __init__(self):
        self.tags, self.calls, self.error = {}, 0, None
        self.has_service_role, self.is_manager = True, False

    def may_write_protected(self):
        return self.is_manager

    def get(self, resource_type, resource_id):
        self.calls += 1
        return dict(self.tags)

    def update(self, resource_type, resource_id, tags, options=(), as_service=True):
        self.calls += 1
        if as_service and not self.has_service_role:
            raise api.NoServiceRole
        error, self.error = self.error, None
        if error is not REFUSED:
            self.tags = {k: v for k, v in (self.tags | tags).items() if v is not None}
        if error:
            raise error
        return self.tags


@pytest.fixture
def cloud(monkeypatch):
    cloud = Cloud()
    monkeypatch.setattr(api, 'TagApi', lambda _: cloud)
    monkeypatch.setattr(policies, 'enforced', lambda _: [POLICY])
    monkeypatch.setattr(automatic, 'tags', lambda *_: OWN)
    monkeypatch.setattr(automatic, 'is_live', lambda stack_id: stack_id == 'live')
    return cloud


@pytest.fixture
def tags(subject, cloud):
    tags = ResourceTags(subject, cloud, 'instance')
    tags.write_new({'a': '1', 'b': '2'}, [])
    return tags


def fail_to_write(tags, cloud, error):
    cloud.error = error
    with pytest.raises(type(error)):
        tags.write({'a': '1', 'b': '2', 'c': '3'})


def test_a_new_resource_takes_one_call_and_one_that_is_current_no_write(tags, cloud):
    assert (cloud.tags, cloud.calls) == ({'a': '1', 'b': '2', **OWN}, 1)
    cloud.error = LOST
    tags.write({'a': '1', 'b': '2'})
    assert cloud.calls == 2


def test_only_heats_own_keys_are_removed(tags, cloud):
    cloud.tags |= {'theirs': 'x', protocol.GROUP_NAME: 'former'}
    assert tags.write({'a': '9'}) == ['b']
    assert cloud.tags == {'a': '9', 'theirs': 'x', **OWN}


def test_drift_is_a_change_to_a_key_that_heat_wrote_or_has_yet_to(tags, cloud):
    cloud.tags |= {'theirs': 'x'}
    assert tags.drift({'a': '1', 'b': '2'}) == []
    cloud.tags = {'a': 'changed', **OWN}
    assert tags.drift({'a': '1', 'b': '2', 'c': '3'}) == [
        "These tags were changed or removed outside Heat: 'a', 'b'.",
        "These tags are not written yet: 'c'.",
    ]


def test_a_rollback_undoes_a_write_whose_answer_was_lost(tags, cloud, subject):
    before = dict(subject.data())
    fail_to_write(tags, cloud, LOST)
    tags.write({'a': '1', 'b': '2'})
    assert cloud.tags == {'a': '1', 'b': '2', **OWN}
    assert subject.data() == before


def test_a_rollback_spares_an_unsure_key_with_anothers_value(tags, cloud):
    fail_to_write(tags, cloud, LOST)
    cloud.tags['c'] = 'theirs'
    tags.write({})
    assert cloud.tags == {'c': 'theirs', **OWN}


def test_a_refused_write_leaves_no_trace(tags, cloud, subject):
    before = dict(subject.data())
    fail_to_write(tags, cloud, REFUSED)
    assert subject.data() == before


def test_a_forged_record_removes_no_reserved_key(tags, cloud, subject):
    cloud.tags = {'aws:other': 'x'}
    state.write(subject, state.TAGS, state.fingerprints(cloud.tags))
    tags.write({})
    assert cloud.tags == {'aws:other': 'x', **OWN}


def test_a_live_stacks_claim_stays_and_is_reported(tags, cloud, warnings):
    cloud.tags = {protocol.STACK_ID: 'arn/live'}
    tags.write({'a': '1'})
    tags.release()
    assert cloud.tags == {'a': '1', protocol.STACK_ID: 'arn/live'}
    assert 'still exists, arn/live' in warnings[0]


def test_a_deleted_stacks_claim_is_taken_over(tags, cloud):
    cloud.tags = {protocol.STACK_ID: 'arn/deleted'}
    tags.write({})
    assert cloud.tags == OWN


def test_release_leaves_the_users_tags(tags, cloud):
    tags.release()
    assert cloud.tags == {'a': '1', 'b': '2'}


def test_a_key_that_a_policy_refuses_holds_up_no_other(tags, cloud, warnings):
    tags.write({'env': 'prd', 'a': '2'})
    assert cloud.tags == {'a': '2', **OWN}
    assert "skipping the tag 'env'" in warnings[0]


def test_a_skipped_key_is_still_heats_to_remove(tags, cloud):
    for wanted in {'env': 'prod'}, {'env': 'prd'}, {}:
        tags.write(wanted)
    assert cloud.tags == OWN


@pytest.mark.parametrize(('is_manager', 'value'), [(False, 'fixed'), (True, '1')])
def test_only_a_manager_reverts_a_protected_tag(tags, cloud, is_manager, value):
    tags.write({'cc': '1'})
    cloud.tags['cc'], cloud.is_manager = 'fixed', is_manager
    tags.write({'cc': '1', 'a': '2'})
    assert cloud.tags == {'cc': value, 'a': '2', **OWN}


def test_inherited_keys_give_way_when_there_is_no_room(tags, cloud, warnings):
    cloud.tags |= {str(number): '' for number in range(48)}
    tags.write({'a': '9', 'own': '1', 'the stacks': '1'}, own_keys=['a', 'own'])
    assert {'a': '9', 'own': '1'}.items() <= cloud.tags.items()
    assert "no room for the tags 'the stacks'" in warnings[0]


def test_without_the_service_role_only_the_aws_tags_are_lost(subject, cloud, warnings):
    tags = ResourceTags(subject, cloud, 'instance')
    cloud.has_service_role = False
    tags.write_new({'a': '1'}, [])
    assert cloud.tags == {'a': '1'}
    assert "role 'service'" in warnings[0]
    cloud.has_service_role = True
    tags.write({'a': '1'})
    assert cloud.tags == {'a': '1', **OWN}


def test_an_attached_resource_has_a_record_of_its_own(tags, cloud, subject):
    ResourceTags(subject, cloud, 'volume', 'other').write_new({'c': '3'}, [])
    assert state.read(subject, 'ec2_tags').keys() == {'a', 'b', *OWN}
    assert state.read(subject, 'ec2_tags:other').keys() == {'c', *OWN}
