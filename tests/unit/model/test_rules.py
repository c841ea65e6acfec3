import pytest

from nova_tags.model import errors
from nova_tags.model.rules import Edit, Removal

FULL = {f'k{n}': '' for n in range(50)}


@pytest.mark.parametrize(
    'tags',
    [
        {'k' * 128: 'v' * 256},
        {'😀' * 128: '漢' * 256},
        {' ': '\t\r\n'},
        {'aws_x': 'aws:'},
    ],
)
def test_legal_tags_are_kept_as_they_are(tags):
    assert Edit(tags).apply({}, 'it') == tags
    assert not Edit(tags).reserved_keys


@pytest.mark.parametrize(
    ('tags', 'cause'),
    [
        ({'': 'v'}, 'empty'),
        ({'k' * 129: ''}, '129 characters'),
        ({'k': 'v' * 257}, '257 characters'),
        ({'k\x00': ''}, 'U\\+0000'),
        ({'k': '\x1b'}, 'U\\+001B'),
        ({'k': '\ud800'}, 'U\\+D800'),
        ({'k': '\uffff'}, 'U\\+FFFF'),
    ],
)
def test_an_illegal_tag_is_refused_with_its_cause(tags, cause):
    with pytest.raises(errors.InvalidInput, match=cause):
        Edit(tags)


def test_reserved_keys_are_found_in_any_letter_case_whether_set_or_removed():
    assert Edit({'aWs:a': '', 'b': ''}, [Removal('AWS:c')]).reserved_keys == [
        'aWs:a',
        'AWS:c',
    ]


def test_the_limit_counts_user_tags_after_the_whole_edit():
    held = {**FULL, 'aws:x': ''}
    assert len(Edit({'k0': 'new', 'aws:y': ''}).apply(held, 'it')) == 52
    assert 'extra' in Edit({'extra': ''}, [Removal('k0')]).apply(held, 'it')
    with pytest.raises(errors.TooManyTags, match="'extra'"):
        Edit({'extra': ''}).apply(held, 'it')


@pytest.mark.parametrize(
    ('value', 'goes'), [(None, True), ('v', True), ('', False), ('*', False)]
)
def test_a_removal_with_a_value_needs_exactly_that_value(value, goes):
    assert Edit(remove=[Removal('k', value)]).apply({'k': 'v'}, 'it') == (
        {} if goes else {'k': 'v'}
    )


def test_removing_all_spares_reserved_tags():
    assert Edit(remove_all_user_tags=True).apply({'a': '', 'aws:b': ''}, 'it') == {
        'aws:b': ''
    }


def test_a_key_cannot_be_both_set_and_removed():
    with pytest.raises(errors.InvalidInput, match='both'):
        Edit({'k': ''}, [Removal('k')])
