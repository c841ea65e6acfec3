from unittest import mock

import pytest

from heat_plugins.tagging import record


def test_the_stored_form_is_that_of_existing_stacks(subject):
    record.write(subject, record.TAGS, record.fingerprints({'b': '', 'a': 'abc'}))
    assert subject.data() == {
        'ec2_tags': '{"a": "ba7816bf8f01cfea", "b": "e3b0c44298fc1c14"}'
    }
    assert (record.UNSURE, record.METADATA) == ('ec2_tags_unsure', 'ec2_tags_metadata')


def test_an_empty_record_differs_from_none(subject):
    record.write(subject, record.TAGS, {})
    assert record.read(subject, record.TAGS) == {}
    record.write(subject, record.TAGS, None)
    assert subject.data() == {}


def test_an_unchanged_record_is_not_written_again(subject):
    record.write(subject, record.TAGS, {'a': '1'})
    subject.data_set = mock.Mock()
    record.write(subject, record.TAGS, {'a': '1'})
    subject.data_set.assert_not_called()


@pytest.mark.parametrize('adopted', ['', '{', '[]', '3', 'null', None, 3])
def test_adopted_nonsense_is_no_record(subject, adopted):
    subject.data_set(record.TAGS, adopted)
    assert record.read(subject, record.TAGS) is None


def test_only_recorded_keys_can_differ():
    recorded = record.fingerprints({'same': '\ud800', 'changed': '1', 'gone': ''})
    actual = {'same': '\ud800', 'changed': '2', 'new': ''}
    assert record.differing(recorded, actual) == ['changed', 'gone']
