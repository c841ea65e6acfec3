"""Closed bills."""

import io

import pytest

from tests.support import clock as clocks
from tests.support import in_process, sample_bill
from tests.unit_dashboard.browsing import PANEL


@pytest.fixture
def cloud(tmp_path):
    """A cloud apart, since rates are every project's."""
    with in_process.running(tmp_path, max_meter_interval=10**7) as running:
        yield running


def test_a_bill_is_shown_and_its_files_are_the_apis(visit, cloud, project, monkeypatch):
    clock = clocks.Clock(monkeypatch)
    cloud.run_jobs('meter')
    bill = sample_bill.close(cloud, clock, project, cloud.new_member())
    costs = project.tags.costs
    user = visit(project, PANEL + 'usage/')
    user.follow('2027-03-01 00:00 \N{EN DASH} 2027-03-05 12:00')
    user.fill('Group by key', 'team')
    user.follow('Show Bill')
    assert user.texts('//tfoot//th')[-1] == str(costs.bill(bill['id']).total)
    by_resource, focus = io.BytesIO(), io.BytesIO()
    costs.export_bill(by_resource, bill['id'], 'team', 'resource')
    costs.export_focus(focus, bill['id'])
    assert user.download('CSV by Resource') == by_resource.getvalue().decode(
        'utf-8-sig'
    )
    assert user.download('FOCUS 1.2') == focus.getvalue().decode()
