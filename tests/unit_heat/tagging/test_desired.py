import types

import pytest
from heat.common import exception

from heat_plugins.tagging import desired, validation
from nova_tags.model import errors, heat_tags
from tests.support import engine


@pytest.fixture
def in_stacks(subject):
    def in_stacks(*outermost_first):
        plain = types.SimpleNamespace(t={})
        subject.name, subject.stack.t.RESOURCES = 'web', 'resources'
        subject.stack.object_path_in_stack.return_value = [
            (None, types.SimpleNamespace(tags=tags, t=plain, nested_depth=1))
            for tags in outermost_first
        ]
        return subject

    return in_stacks


@pytest.mark.parametrize('given', [{'a': 1}, [{'Key': 'a', 'Value': 1}]])
def test_both_schemas_give_pairs(given):
    assert heat_tags.pairs(given) == [('a', 1)]


@pytest.mark.parametrize(
    ('value', 'text'), [(True, 'true'), (1.5, '1.5'), (0, '0'), (None, ''), (' ', ' ')]
)
def test_a_value_becomes_text_as_it_was_written(value, text):
    assert heat_tags.parse([(7, value)]) == {'7': text}


def test_a_key_may_be_repeated_only_with_the_same_value():
    assert heat_tags.parse([('a', 1), ('a', '1')]) == {'a': '1'}
    with pytest.raises(errors.InvalidInput, match='given twice'):
        heat_tags.parse([('a', 1), ('a', 2)])


def test_the_nearest_declaration_wins(in_stacks):
    subject = in_stacks(['a=root', 'b=root', 'c=root'], ['b=nested', 'c=nested'])
    tags = desired.for_resource(subject, [('c', 'own')])
    assert tags.tags == {'a': 'root', 'b': 'nested', 'c': 'own'}


def test_only_stack_tags_with_a_key_and_an_equals_sign_count(in_stacks):
    subject = in_stacks(['plain', ' =x', ' a = 1', 'b=', 'c=x=y'])
    assert desired.for_resource(subject, []).tags == {'a': '1', 'b': '', 'c': 'x=y'}


@pytest.mark.parametrize(
    ('of_stack', 'own', 'said'),
    [
        ([], [('aws:x', '1')], 'aws:x'),
        ([], [('a', ['1'])], 'must be text'),
        ([], [('a', 'v' * 257)], '256'),
    ],
)
def test_a_bad_tag_fails_validation_at_its_resource(in_stacks, of_stack, own, said):
    with pytest.raises(exception.StackValidationFailed, match=f'resources.web.*{said}'):
        validation.validate_pairs(in_stacks(of_stack), own)


@pytest.mark.parametrize(
    ('key', 'known'),
    [
        ('a', [('a', '1'), ('a', '2')]),
        ({'get_attr': ['other', 'value']}, [('a', '1')]),
    ],
)
def test_keys_still_to_come_are_not_judged_yet(key, known):
    tags = [{'Key': 'a', 'Value': '1'}, {'Key': key, 'Value': '2'}]
    stack = engine.load(
        {
            'heat_template_version': '2021-04-16',
            'resources': {
                'other': {'type': 'OS::Heat::Value'},
                'vpc': {'type': 'AWS::EC2::VPC', 'properties': {'Tags': tags}},
            },
        }
    )
    assert desired.known_pairs(stack['vpc'], 'Tags') == known


@pytest.mark.parametrize(
    'unsuitable', [['aws:x=1'], ['role=cache', 'role=web'], ['bell=\a']]
)
def test_a_stack_tag_that_does_not_suit_is_skipped_by_name(in_stacks, unsuitable):
    due = desired.for_resource(in_stacks([*unsuitable, 'a=1', 'a = 1']), [])
    (reason,) = due.skipped
    assert (due.tags, due.own) == ({'a': '1'}, {})
    assert all(repr(each) in reason for each in unsuitable)


def test_stack_tags_give_way_to_the_resources_own(in_stacks):
    own = [(str(number), '') for number in range(50)]
    due = desired.for_resource(in_stacks(['0=a', '0=b', 'extra=1']), own)
    assert due.tags == dict(own)
    assert ['extra=1' in each for each in due.skipped] == [True]


def test_after_validation_an_invalid_tag_is_skipped_and_the_rest_kept(in_stacks):
    own = [('aws:x', ''), ('twice', 1), ('twice', 2), ('long', 'v' * 257), ([], '')]
    due = desired.for_resource(in_stacks([]), own)
    assert (due.tags, len(due.skipped)) == ({'twice': '2'}, 3)
