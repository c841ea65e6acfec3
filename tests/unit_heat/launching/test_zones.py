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


@pytest.mark.parametrize(
    ('placed', 'size', 'expected'),
    [
        ('xxyy', 2, 'bd'),
        ('xxyy', 3, 'bcd'),
        ('xyyy', 2, 'ad'),
        ('xxxx', 2, 'cd'),
        ('xyxy', 1, 'd'),
        ('xxzy', 3, 'abd'),
    ],
)
def test_the_oldest_of_the_fullest_goes_after_those_of_other_zones(
    placed, size, expected
):
    members = dict(zip('abcd', placed, strict=True))
    assert zones.members_to_keep(members, size, 'xy') == list(expected)


@pytest.mark.parametrize(
    ('usable', 'expected'),
    [('xyz', ['z', 'y', 'x']), ('xy', ['y', 'x', zones.ANY_ZONE])],
)
def test_the_fallback_is_the_emptiest_zone_and_at_last_any(usable, expected):
    placed = {'a': 'x', 'b': 'x', 'c': 'y'}
    assert zones.fallbacks(placed, usable, 'xyz') == expected
