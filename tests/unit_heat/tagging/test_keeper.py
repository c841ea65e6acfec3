import pytest

from heat_plugins.tagging import api, automatic, keeper, policies, record
from nova_tags import client
from nova_tags.model.policies import Policy

OWN = {automatic.STACK_ID: 'arn/ours', automatic.STACK_NAME: 'ours'}
LOST, REFUSED = client.Unavailable('no answer'), client.Refused('no', 403)
POLICY = Policy('p', None, {'projects': ['*'], 'keys': {'env': {'values': ['prod']}}})


class Cloud:
    region = 'R'

    def __init__(self):
        self.tags, self.calls, self.error = {}, 0, None

    def get(self):
        self.calls += 1
        return dict(self.tags)

    def update(self, tags, options=()):
        self.calls += 1
        error, self.error = self.error, None
        if error is not REFUSED:
            self.tags = {k: v for k, v in (self.tags | tags).items() if v is not None}
        if error:
            raise error
        return self.tags


@pytest.fixture
def cloud(monkeypatch):
    cloud = Cloud()
    monkeypatch.setattr(api, 'ResourceTags', lambda *_: cloud)
    monkeypatch.setattr(policies, 'enforced', lambda _: [POLICY])
    monkeypatch.setattr(automatic, 'tags', lambda *_: OWN)
    monkeypatch.setattr(automatic, 'is_live', lambda stack_id: stack_id == 'live')
    return cloud


@pytest.fixture
def kept(subject, cloud):
    kept = keeper.Keeper(subject, 'instance')
    kept.write_first({'a': '1', 'b': '2'})
    return kept


def fail_to_write(kept, cloud, error):
    cloud.error = error
    with pytest.raises(type(error)):
        kept.write({'a': '1', 'b': '2', 'c': '3'})


def test_a_new_resource_takes_one_call_and_knowing_it_is_current_none(kept, cloud):
    assert not kept.is_behind({'a': '1', 'b': '2'})
    assert kept.is_behind({'a': '1', 'b': '3'})
    assert kept.is_behind({'a': '1'})
    assert (cloud.tags, cloud.calls) == ({'a': '1', 'b': '2', **OWN}, 1)


def test_only_heats_own_keys_are_removed(kept, cloud):
    cloud.tags |= {'theirs': 'x', automatic.GROUP_NAME: 'former'}
    kept.write({'a': '9'})
    assert cloud.tags == {'a': '9', 'theirs': 'x', **OWN}


def test_drift_is_a_change_to_a_key_that_heat_wrote(kept, cloud):
    cloud.tags |= {'theirs': 'x'}
    assert kept.drifted() == []
    cloud.tags = {'a': 'changed', **OWN}
    assert kept.drifted() == ['a', 'b']


def test_a_rollback_undoes_a_write_whose_answer_was_lost(kept, cloud):
    fail_to_write(kept, cloud, LOST)
    assert kept.is_behind({'a': '1', 'b': '2'})
    kept.write({'a': '1', 'b': '2'})
    assert cloud.tags == {'a': '1', 'b': '2', **OWN}
    assert not kept.is_behind({'a': '1', 'b': '2'})


def test_a_rollback_spares_an_unsure_key_with_anothers_value(kept, cloud):
    fail_to_write(kept, cloud, LOST)
    cloud.tags['c'] = 'theirs'
    kept.write({})
    assert cloud.tags == {'c': 'theirs', **OWN}


def test_a_refused_write_leaves_no_trace(kept, cloud, subject):
    before = dict(subject.data())
    fail_to_write(kept, cloud, REFUSED)
    assert subject.data() == before


def test_a_forged_record_removes_no_reserved_key(kept, cloud, subject):
    cloud.tags = {'aws:other': 'x'}
    record.write(subject, record.TAGS, record.fingerprints(cloud.tags))
    kept.write({})
    assert cloud.tags == {'aws:other': 'x', **OWN}


def test_a_live_stacks_claim_stays_and_is_reported(kept, cloud, subject):
    cloud.tags = {automatic.STACK_ID: 'arn/live'}
    kept.write({'a': '1'})
    kept.release()
    assert cloud.tags == {'a': '1', automatic.STACK_ID: 'arn/live'}
    assert 'still exists, arn/live' in subject._add_event.call_args.args[-1]


def test_a_deleted_stacks_claim_is_taken_over(kept, cloud):
    cloud.tags = {automatic.STACK_ID: 'arn/deleted'}
    kept.write({})
    assert cloud.tags == OWN


def test_release_leaves_the_users_tags(kept, cloud):
    kept.release()
    assert cloud.tags == {'a': '1', 'b': '2'}


def test_a_key_that_a_policy_refuses_holds_up_no_other(kept, cloud, subject):
    kept.write({'env': 'prd', 'a': '2'})
    assert cloud.tags == {'a': '2', **OWN}
    assert "skipping the tag 'env'" in subject._add_event.call_args.args[-1]
    # One that the operation stands on is for the API to refuse.
    kept.write({'env': 'prd'}, at_stake=['env'])
    assert cloud.tags == {'env': 'prd', **OWN}


def test_a_companion_has_a_record_of_its_own(kept, subject):
    keeper.Keeper(subject, 'volume', 'other').write_first({'c': '3'})
    assert not kept.is_behind({'a': '1', 'b': '2'})
    assert not keeper.Keeper(subject, 'volume', 'other').is_behind({'c': '3'})
