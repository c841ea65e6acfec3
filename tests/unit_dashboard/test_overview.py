"""The overview, costs, lifecycle and jobs."""

import datetime

import pytest

from nova_tags.model import meters, times
from tests.support import in_process
from tests.unit_dashboard.browsing import ADMIN_PANEL, AWKWARD, PANEL, text_of


@pytest.fixture
def cloud(tmp_path):
    """A cloud apart, since rates are every project's."""
    with in_process.running(tmp_path) as running:
        yield running


@pytest.fixture
def furnished(cloud, project, manager):
    cloud.admin.tags.costs.set_rates({'currency': 'EUR', 'vcpu_hours': 1000})
    start = times.month_start(times.now()) - datetime.timedelta(days=1)
    servers = [
        project.create_metered('instance', meters.Size(1), tags, name, start)
        for name, tags in [('lab', {'team': AWKWARD, 'env': 'lab'}), ('bare', None)]
    ]
    rules = {
        'keys': {'team': {'required': True}},
        'guards': [{'match': {'keep': '*'}}],
        'expiry': [{'match': {'env': 'lab'}, 'after': '2d'}],
    }
    manager.tags.set_policy('p', {'mode': 'enforce', **rules})
    return servers


def test_a_managers_first_page_has_figures_that_link(
    visit, project, manager, furnished
):
    visit(project).sees('Name')
    user = visit(manager)
    figures = user.page.find_class('figure')
    assert [text_of(figure) for figure in figures][::2] == ['50%', '1']
    for figure, words in zip(
        figures, ["requires the tag 'team'", 'Cost by Day', 'Coming Steps'], strict=True
    ):
        user.follow(figure)
        user.sees(words)


def test_the_overview_makes_as_many_calls_for_many_resources(
    visit, project, manager, furnished, api_calls
):
    def calls():
        api_calls.clear()
        user.go(PANEL + 'overview/')
        return len(api_calls)

    user = visit(manager)
    for_two = calls()
    for _ in range(2000):
        project.create_server()
    assert calls() == for_two


def test_costs_lead_to_resources_and_budgets(visit, project, manager, furnished):
    user = visit(manager, PANEL + 'usage/?key=team&restate=on')
    user.follow(AWKWARD)
    assert user.texts('//tbody/tr/td[1]') == ['lab']
    user.go(PANEL + 'usage/')
    user.follow('Budgets')
    user.fill('Name', 'b')
    user.fill('For resources with these tags', 'env=lab')
    user.fill('Monthly amount', 'much')
    user.follow('Save Budget')
    user.sees('must be a number')
    user.fill('Monthly amount', '500')
    user.follow('Save Budget')
    assert '500.00 EUR' in text_of(user.row('env=lab'))
    assert visit(project, user.url).controls('Delete Budget') == []
    user.follow('Delete Budget')
    user.sees('No budgets yet')


def test_an_admin_sets_rates_closes_a_month_and_sees_jobs(visit, cloud, furnished):
    admin = visit(cloud.admin, ADMIN_PANEL + 'usage/')
    admin.follow('Set Rates')
    admin.fill('vCPU Hours', '2')
    admin.fill('Prices of flavors', 'gpu = 1.20')
    admin.follow('Save Rates')
    assert cloud.admin.tags.costs.rates() == {
        'currency': 'EUR',
        'vcpu_hours': '2',
        'flavors': {'gpu': '1.20'},
    }
    admin.follow('Close a Month')
    admin.follow('Preview')
    admin.sees('does not cover')
    admin.check('Close it even if the ledger has gaps')
    admin.follow('Preview')
    admin.sees('comes to 96.00 EUR')
    admin.follow('Close the Month')
    admin.sees('The month is closed', 'FOCUS 1.2')
    cloud.run_jobs('meter')
    admin.follow('Jobs')
    assert 'Recorded changes' in text_of(admin.row('meter'))


def test_a_servers_page_shows_its_rules_and_renews_it(visit, project, furnished):
    lab, bare = furnished
    user = visit(project, f'{PANEL}resource/instance/{lab}/')
    user.sees('stops it after 2d')
    user.follow('Renew')
    assert project.tags.get('instance', lab)['expires']
    project.tags.update('instance', bare, {'keep': 'yes'})
    user.go(f'{PANEL}resource/instance/{bare}/')
    user.sees('guards it against deletion')
    assert user.controls('Renew') == []


def test_the_coming_steps_are_searched_and_sorted(visit, project, furnished):
    project.create_server({'env': 'lab', 'team': 'x'}, name='another')
    user = visit(project, PANEL + 'lifecycle/')
    user.follow('Instance')
    assert user.texts('//tbody/tr/td[3]') == ['another'] * 2 + ['lab'] * 2
    user.fill('Name contains', 'LAB')
    user.follow('Filter')
    user.sees('Displaying 1 to 2 of 2')
