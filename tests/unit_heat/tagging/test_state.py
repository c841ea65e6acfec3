from unittest import mock

import pytest

from heat_plugins.tagging import state


def test_the_stored_form_is_that_of_existing_stacks(subject):
    state.write(subject, state.TAGS, state.fingerprints({'b': '', 'a': 'abc'}))
    assert subject.data() == {
        'ec2_tags': '{"a": "ba7816bf8f01cfea", "b": "e3b0c44298fc1c14"}'
    }
    assert (state.UNSURE, state.METADATA) == ('ec2_tags_unsure', 'ec2_tags_metadata')


def test_an_empty_record_differs_from_none(subject):
    state.write(subject, state.TAGS, {})
    assert state.read(subject, state.TAGS) == {}
    state.write(subject, state.TAGS, None)
    assert subject.data() == {}


def test_an_unchanged_record_is_not_written_again(subject):
    state.write(subject, state.TAGS, {'a': '1'})
    subject.data_set = mock.Mock()
    state.write(subject, state.TAGS, {'a': '1'})
    subject.data_set.assert_not_called()


@pytest.mark.parametrize('adopted', ['', '{', '[]', '3', 'null', None, 3])
def test_adopted_nonsense_is_no_record(subject, adopted):
    subject.data_set(state.TAGS, adopted)
    assert state.read(subject, state.TAGS) is None


def test_only_recorded_keys_can_differ():
    recorded = state.fingerprints({'same': '\ud800', 'changed': '1', 'gone': ''})
    actual = {'same': '\ud800', 'changed': '2', 'new': ''}
    assert state.differing(recorded, actual) == ['changed', 'gone']


def test_a_new_attempt_starts_with_none_of_our_records_but_all_of_heats(subject):
    for name in 'ec2_tags', 'ec2_tags:port', 'ec2_tags_guest', 'port_id':
        subject.data_set(name, 'x')
    state.clear(subject)
    assert subject.data() == {'port_id': 'x'}
