import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nova_tags.model import errors, patterns, request_budget


@pytest.mark.parametrize(
    ('pattern', 'matching', 'others'),
    [
        ('prod?', ['prod', 'prods'], ['pro', 'prodss', 'Prod']),
        ('*', ['', 'a\nb'], []),
        ('', [''], ['a']),
        ('[ab]', ['[ab]'], ['a']),
        (r'\*\?\\', ['*?\\'], ['a?\\']),
        (r'a\b', [r'a\b'], ['ab']),
        ('a\\', ['a\\'], ['a']),
        ('?', ['😀', ''], ['ab']),
        ('*a' * 120 + 'b', ['a' * 255 + 'b'], ['a' * 256]),
        ('a?' * 120 + 'b', ['a' * 200 + 'b'], ['a' * 200]),
    ],
)
def test_wildcards(pattern, matching, others):
    wanted = patterns.AnyOf([pattern])
    assert [text for text in matching + others if wanted.matches(text)] == matching


@settings(max_examples=1000)
@given(st.text('ab*??', max_size=10), st.text('ab', max_size=10))
def test_matching_agrees_with_a_regular_expression(pattern, text):
    expression = pattern.replace('?', '.?').replace('*', '.*')
    assert patterns.AnyOf([pattern]).matches(text) == bool(
        re.fullmatch(expression, text)
    )


@given(st.text('a*?\\'))
@example('\\*')
def test_an_escaped_text_matches_only_itself(text):
    wanted = patterns.AnyOf([patterns.escape(text)])
    assert (wanted.exact, wanted.wild) == ({text}, [])


def test_a_run_of_wildcards_is_one_step_and_the_steps_are_limited():
    wanted = patterns.AnyOf('?' * length for length in range(55, 255))
    with request_budget.limited(400, lambda: None):
        assert (wanted.matches('x' * 254), wanted.matches('x' * 255)) == (True, False)
        with pytest.raises(errors.TooManyFilters, match='more work than one request'):
            wanted.matches('x')
    assert wanted.matches('x')
