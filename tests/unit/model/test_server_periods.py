"""Which flavor a row's number meant, once a database has reused the number."""

import datetime

import pytest

from nova_tags.model.meters import Size
from nova_tags.model.server_periods import Flavor, Flavors

NOON = datetime.datetime(2026, 1, 1, 12, tzinfo=datetime.UTC)


def after(seconds):
    return NOON + datetime.timedelta(seconds=seconds)


@pytest.mark.parametrize(
    'chosen_at, vcpus',
    [
        (after(-10), 3),
        # Nova drops the fraction from a server's time, but not from a flavor's.
        (NOON, 4),
        (after(10), 4),
        (after(30), 8),
    ],
)
def test_the_number_means_the_flavor_that_existed_then(chosen_at, vcpus):
    flavors = Flavors(
        Flavor(7, after(seconds), Size(size))
        for seconds, size in [(-20, 3), (0.4, 4), (20, 8)]
    )
    assert flavors.size(7, chosen_at) == Size(vcpus)
