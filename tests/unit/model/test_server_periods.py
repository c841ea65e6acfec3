"""A server's periods, and the flavor that a reused row number meant."""

import datetime

import pytest

from nova_tags.model import server_periods
from nova_tags.model.meters import Size
from nova_tags.model.records import ResourceKey
from nova_tags.model.server_periods import Flavor, Flavors, ServerRecord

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


@pytest.mark.parametrize(
    'vm_state, ended_at, expected',
    [
        ('active', after(60), [(NOON, after(60), False)]),
        ('error', after(60), [(NOON, after(60), False)]),
        ('active', NOON, []),
        # An admin has reset the state, which leaves no event.
        ('stopped', after(60), [(NOON, after(9), False), (after(9), after(60), True)]),
    ],
)
def test_a_server_with_no_events_goes_by_its_state(vm_state, ended_at, expected):
    key = ResourceKey('mine', 'instance', 's')
    server = ServerRecord(
        key, 'web', NOON, NOON, after(9), ended_at, vm_state, 1, Size(2)
    )
    periods = server_periods.periods(server, Flavors([]))
    assert [
        (each.start, each.end, each.size.is_stopped) for each in periods
    ] == expected
    assert all((each.name, each.size.vcpus) == ('web', 2) for each in periods)
