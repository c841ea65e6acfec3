"""Usage by tag."""

import datetime

import pytest

from nova_tags.client import cells
from nova_tags.model import meters, times
from tests.unit_dashboard.browsing import ADMIN_PANEL, AWKWARD, PANEL, text_of

USAGE = PANEL + 'usage/'
_METERS = ['instance_hours', 'vcpu_hours', 'ram_gb_hours', 'disk_gb_hours']
_PERIOD = 'start=7+days+ago&restate=on'


@pytest.fixture
def servers(cloud, project):
    """Two servers that each ran for two hours. One has the tag "team"."""
    end = times.now() - datetime.timedelta(hours=1)
    start = end - datetime.timedelta(hours=2)
    for tags, vcpus in [({'team': AWKWARD}, 3), (None, 1)]:
        size = meters.Size(vcpus, 512, 10)
        project.create_metered('instance', size, tags, start=start, end=end)


def test_the_table_the_chart_and_the_file(visit, project, servers):
    user = visit(project, USAGE)
    user.sees('Choose a key')
    user.fill('Group by key', 'team')
    user.fill('From (UTC)', 'soonish')
    user.check("Count all of a resource's hours under its latest value")
    user.follow('Show Usage')
    user.sees("'soonish' is not a date")
    user.fill('From (UTC)', 'yesterday')
    user.follow('Show Usage')
    labels = ['Instance Hours', 'vCPU Hours', 'RAM GB Hours', 'Disk GB Hours']
    assert user.texts('//thead//th') == ['team', *labels]
    assert user.texts('//tbody/tr[1]/td') == [AWKWARD, '2.00', '6.00', '1.00', '20.00']
    assert user.texts('//tbody/tr/td[1]') == [AWKWARD, 'no tag']
    assert user.texts('//tfoot//th') == ['Total', '4.00', '8.00', '2.00', '40.00']
    bars = user.page.find_class('progress-bar')
    assert [bar.get('style') for bar in bars] == ['width: 75.00%', 'width: 25.00%']

    rows = user.download_rows()
    assert [row['value'] for row in rows] == [cells.quote(AWKWARD), '']
    assert [float(rows[0][name]) for name in _METERS] == [2, 6, 1, 20]


def test_an_admin_sees_each_project(visit, cloud, project, servers):
    admin = visit(cloud.admin, f'{ADMIN_PANEL}usage/?key=team&{_PERIOD}')
    assert project.project_name in text_of(admin.row(AWKWARD))
    rows = admin.download_rows()
    assert {cells.read(row['project_id']) for row in rows} == {project.project_id}
    admin.go(f'{USAGE}?key=team&{_PERIOD}')
    admin.sees('Nothing was in use in this period')


def test_a_key_that_nothing_had_is_warned_of(visit, project, servers):
    user = visit(project, f'{USAGE}?key=Team&{_PERIOD}')
    user.sees('No resource had a tag with this key')


def test_the_period_has_an_end(visit, project, servers):
    user = visit(project, f'{USAGE}?key=team&{_PERIOD}&end=2+days+ago')
    user.sees('Nothing was in use in this period')


def test_the_file_has_the_dates_that_are_typed(visit, project, servers):
    user = visit(project, f'{USAGE}?key=team&{_PERIOD}')
    user.fill('Until (UTC)', '2 days ago')
    assert user.download_rows() == []


def test_small_values_share_a_bar(visit, project):
    start = times.now() - datetime.timedelta(hours=1)
    for team in range(17):
        project.create_metered(
            'instance', meters.Size(1), {'team': str(team)}, start=start
        )
    user = visit(project, f'{USAGE}?key=team&{_PERIOD}')
    user.sees('5 other values')
    assert user.page.find_class('progress-bar')[-1].get('style') == 'width: 29.41%'
