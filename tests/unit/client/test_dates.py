import datetime

import pytest

from nova_tags import client
from nova_tags.client import dates

NOW = datetime.datetime(2026, 3, 31, 10, 30, tzinfo=datetime.UTC)


def utc(text):
    return datetime.datetime.fromisoformat(text).replace(tzinfo=datetime.UTC)


@pytest.mark.parametrize(
    'text',
    [
        *('2026-03-30', '2026/3/30', '20260330', '30.03.2026', '3/30/2026'),
        *('30 Mar 2026', '30-MAR-2026', 'March 30th, 2026', ' Yesterday '),
        *('30 March', 'Mar 30'),
    ],
)
def test_days(text):
    assert dates.parse(text, NOW) == (utc('2026-03-30'), utc('2026-03-31'))


@pytest.mark.parametrize(
    ('text', 'start', 'end'),
    [
        ('2026-02', '2026-02-01', '2026-03-01'),
        ('02/2026', '2026-02-01', '2026-03-01'),
        ('02.2026', '2026-02-01', '2026-03-01'),
        ('last month', '2026-02-01', '2026-03-01'),
        ('this-month', '2026-03-01', '2026-04-01'),
        ('March', '2026-03-01', '2026-04-01'),
        ('dec', '2025-12-01', '2026-01-01'),
        ('Sept 2025', '2025-09-01', '2025-10-01'),
    ],
)
def test_months(text, start, end):
    assert dates.month(text, NOW) == (utc(start), utc(end))


@pytest.mark.parametrize(
    ('text', 'moment'),
    [
        ('now', '2026-03-31 10:30'),
        ('2 hours ago', '2026-03-31 08:30'),
        ('7d', '2026-03-24 10:30'),
        ('9:30 pm', '2026-03-31 21:30'),
        ('2026-03-04 00:00', '2026-03-04 00:00'),
        ('9:15', '2026-03-31 09:15'),
        ('yesterday 12:05 am', '2026-03-30 00:05'),
        ('30 Mar 2026, 2:00 PM', '2026-03-30 14:00'),
        ('2026-03-30 14:00 UTC', '2026-03-30 14:00'),
        ('2026-03-30T14:00:01.000002Z', '2026-03-30 14:00:01.000002'),
        ('2026-03-30T01:00:00+02:00', '2026-03-29 23:00'),
        ('2026-03-30 14:00 -0530', '2026-03-30 19:30'),
    ],
)
def test_instants(text, moment):
    assert dates.parse(text, NOW) == (utc(moment), utc(moment))


def test_a_day_with_no_year_is_the_latest_such():
    assert dates.parse('1 April', NOW).start == utc('2025-04-01')


def test_a_date_with_two_readings_is_refused_with_both():
    with pytest.raises(client.InvalidInput, match='Write 2026-01-02 or 2026-02-01'):
        dates.parse('01/02/2026', NOW)


@pytest.mark.parametrize(
    'text',
    [
        *('', 'soon', '2026-02-30', '1/2/26', '25:00', '9999-12-31', '999999 weeks'),
        *('5', '2026', 'monday 9:00', '14:00 CST', '14:00 UTC+2', 'nan', '2026-13-01'),
    ],
)
def test_what_is_no_date_is_refused(text):
    with pytest.raises(client.InvalidInput, match='is not a date'):
        dates.parse(text, NOW)


def test_a_day_is_no_month():
    with pytest.raises(client.InvalidInput, match='is not a month'):
        dates.month('2026-03-01', NOW)


def test_an_end_that_leaves_out_its_own_day_is_noticed():
    assert 'end at 2026-04-01' in dates.about_end(dates.parse('2026-03-31'))
    assert dates.about_end(dates.parse('2026-04-01')) is None
    assert dates.about_end(dates.parse('2026-03-31 12:00')) is None
