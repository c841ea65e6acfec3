import pytest

from nova_tags.model.regions import RegionMark


@pytest.mark.parametrize(
    ('mark', 'is_own'),
    [
        (RegionMark('One', 'our cell'), True),
        (RegionMark(None, 'our cell'), True),
        (RegionMark('One', None), True),
        (RegionMark('Two', 'our cell'), False),
        (RegionMark('One', "another cloud's cell"), False),
        (RegionMark(), False),
    ],
)
def test_whose_a_resource_is(mark, is_own):
    assert mark.is_of('One', ['our cell']) == is_own
