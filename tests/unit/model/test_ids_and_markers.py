import pytest
from hypothesis import given
from hypothesis import strategies as st

from nova_tags.model import errors, ids, paging

UUID = '01234567-89ab-4def-8123-456789abcdef'


def test_an_ec2_id_is_the_prefix_and_17_digits():
    assert ids.ec2_id('vol', UUID) == 'vol-0123456789ab4def8'


@given(st.uuids())
def test_a_uuid_lies_in_the_range_of_its_ec2_id(value):
    low, high = ids.uuid_range(ids.parse(ids.ec2_id('i', str(value))).uuid_prefix)
    assert low <= str(value) <= high
    assert ids.ec2_id('i', low) == ids.ec2_id('i', high)


@pytest.mark.parametrize('text', [UUID, UUID.upper(), UUID.replace('-', '')])
def test_a_uuid_is_taken_in_its_usual_spellings(text):
    assert ids.parse(text).uuid_prefix == UUID


@pytest.mark.parametrize(
    'text', ['', 'i-', 'i-0123', 'i-0123456789AB4DEF8', 'i-0000000a\n', UUID[:-1], '%']
)
def test_what_is_no_id(text):
    assert ids.parse(text) is None


def test_a_full_last_page_has_no_marker():
    assert paging.take('abc', 3, list) == (list('abc'), None)
    page, marker = paging.take('abé😀', 3, list)
    assert (page, paging.decode(marker, 1)) == (list('abé'), ['é'])


@pytest.mark.parametrize(
    'marker', ['junk', 'é', 'W10=', 'WzFd', paging.encode(['\x00']), 'W1tb' * 9000]
)
def test_a_bad_marker_is_refused(marker):
    with pytest.raises(errors.InvalidMarker):
        paging.decode(marker, 1)
