import pytest

from heat_plugins.launching import zones


@pytest.mark.parametrize(
    ('placed', 'usable', 'expected'),
    [
        ({}, 'xy', 'xyxy'),
        ({}, 'yx', 'yxyx'),
        ({'a': 'x', 'b': 'x'}, 'xy', 'xxyy'),
        ({'d': 'x'}, 'xy', 'yxyx'),
        ({'a': 'z'}, 'xy', 'zxyx'),
    ],
)
def test_a_new_member_goes_to_the_first_of_the_emptiest(placed, usable, expected):
    assert zones.spread('abcd', placed, usable) == dict(
        zip('abcd', expected, strict=True)
    )


def test_without_zones_nova_chooses():
    assert zones.spread('ab', {'a': 'x'}, []) == {'a': 'x'}
