"""Running hours, through midnight and both changes of daylight saving."""

import datetime
import itertools

import pytest

from nova_tags.model import times
from nova_tags.model.schedules import Schedule


def schedule(running, timezone='Europe/Berlin'):
    return Schedule({'match': {'k': 'v'}, 'running': running, 'timezone': timezone})


def changes(rule, day):
    """Return the times in UTC at which the wanted state changes, minute by minute."""
    start = times.parse(day, '') - datetime.timedelta(hours=2)
    moments = [start + datetime.timedelta(minutes=count) for count in range(24 * 60)]
    return [
        f'{later:%H:%M}'
        for earlier, later in itertools.pairwise(moments)
        if rule.phase(earlier).is_running != rule.phase(later).is_running
    ]


@pytest.mark.parametrize(
    ('running', 'day', 'expected'),
    [
        ('07:00-19:00', '2027-03-27', ['06:00', '18:00']),
        # The clocks go forward on this day, and 02:30 never comes.
        ('07:00-19:00', '2027-03-28', ['05:00', '17:00']),
        ('02:30-19:00', '2027-03-28', ['01:30', '17:00']),
        # They go back on this day, and 02:30 comes twice.
        ('07:00-19:00', '2027-10-31', ['06:00', '18:00']),
        ('01:00-02:30', '2027-10-31', ['23:00', '00:30']),
        ('Fri 22:00-06:00', '2027-03-06', ['05:00']),
        ('Sat-Mon 00:00-24:00', '2027-03-07', []),
        (['Sun 8:00-12:00', 'Sun 11:00-14:00'], '2027-03-07', ['07:00', '13:00']),
        ('mon, Sunday  07:00 \N{EN DASH} 19:00', '2027-03-07', ['06:00', '18:00']),
    ],
)
def test_each_change_comes_once(running, day, expected):
    assert changes(schedule(running), day) == expected


def test_a_schedule_that_always_runs_has_no_change():
    assert schedule('00:00-24:00').phase(times.parse('2027-03-28', '')) == (
        True,
        None,
        None,
    )
