"""Every page, with the demo's data: its links, in both themes and at two widths."""

import pytest
from playwright.sync_api import expect

from nova_tags.sandbox import clients
from tests.dashboard.browsing import ADMIN_PANEL, PANEL
from tests.support.cloud import User

_PAGES = [
    *('overview/', 'resources/', 'compliance/', 'compliance/repair/', 'policies/'),
    *('policies/lifecycle/edit/', 'usage/?key=team', 'usage/budgets/'),
    *('usage/resources/?key=team&value=payments', 'lifecycle/', 'history/', 'upload/'),
]
_ADMIN_PAGES = [
    *('', 'compliance/', 'policies/create/', 'usage/rates/', 'usage/close/'),
    *('history/', 'jobs/'),
]
# Shows which theme's style sheet a page has.
_LETTER_SPACING = {'default': 'normal', 'material': '0.1px'}
# Bootstrap's rows reach 15 pixels past their parents.
_FITS = """ours => [ours, ...ours.querySelectorAll('table')].every(
    part => part.scrollWidth <= ours.clientWidth + 16)"""


@pytest.fixture(scope='module')
def demo_output(cloud, sandbox, dashboard_url):
    return cloud.admin.run('nova-tags-sandbox', 'demo', sandbox.root).stdout


@pytest.fixture(scope='module')
def manager(cloud, sandbox, demo_output):
    cloud.run_jobs('meter', 'adopt', 'inherit', 'budgets', 'expire', 'schedule')
    return User(cloud, clients.connect(sandbox, 'manager'))


def test_the_demo_shows_a_stack_and_the_dashboard(demo_output, dashboard_url):
    assert demo_output.count(' aws:cloudformation:stack-name = shop') == 4
    assert demo_output.count('aws:autoscaling:groupName = shop-Web-') == 2
    assert demo_output.count('  shop-Web-') == 2
    assert dashboard_url + PANEL in demo_output


def test_the_overview_leads_to_compliance_costs_budgets_and_expiry(visit, manager):
    user = visit(manager)
    user.picture('demo')
    figures = user.ours.locator('.figure')
    user.follow(figures.nth(0))
    user.sees('notebook', 'Repair:')
    user.field('Name contains').fill('note')
    user.follow('Filter')
    user.sees('Displaying 1 to 1 of 1')

    user.follow('Overview')
    user.follow(figures.nth(1))
    # Horizon's date picker would clear this, if it took the field for its own.
    user.field('From (UTC)').fill('yesterday')
    user.follow('Show Usage')
    expect(user.field('From (UTC)')).to_have_value('yesterday')
    user.sees('Cost by Day')
    user.follow('payments')
    user.sees('api-1', 'ledger')
    user.follow('Costs')
    user.follow(user.ours.locator('a[href^="bills/"]').first)
    assert 'BilledCost' in user.download('FOCUS 1.2')

    user.follow('Overview')
    user.follow('Budgets')
    user.ours.get_by_label('Name').last.fill('search')
    user.field('For resources with these tags').fill('team=search')
    user.ours.get_by_label('Monthly amount').fill('900')
    user.follow('Save Budget')
    expect(user.row('team=search')).to_contain_text('900.00 EUR')

    user.follow('Overview')
    user.follow(figures.nth(2))
    user.follow(user.row('scratch').get_by_role('link').first)
    user.follow('Renew')
    expect(user.page.locator('.messages')).to_contain_text('now expires at')
    user.go(f'project/instances/{manager.tags.find("api-1").resource_id}/')
    user.open_tab()
    user.sees('guards it against deletion')
    user.go('project/')
    expect(user.page.locator('#content_body')).to_contain_text('api-1')
    expect(user.page.locator('.messages .alert')).to_have_count(0)


def test_an_admin_sets_rates_closes_a_month_and_sees_the_jobs(visit, cloud, manager):
    admin = visit(cloud.admin, ADMIN_PANEL + 'usage/')
    admin.follow('Set Rates')
    admin.field('Prices of flavors').fill('gpu=1.20')
    admin.follow('Save Rates')
    assert cloud.admin.tags.costs.rates()['flavors'] == {'gpu': '1.20'}
    admin.follow('Close a Month')
    # The last month may hold the demo's own bill.
    admin.ours.get_by_label('Month').select_option(index=1)
    admin.ours.get_by_text('Close it even if the ledger has gaps').click()
    admin.follow('Preview')
    admin.follow('Close the Month')
    expect(admin.page.locator('.messages')).to_contain_text('The month is closed')
    admin.follow('Jobs')
    expect(admin.row('meter')).to_contain_text('Recorded changes')
    admin.follow('History')
    admin.field('Project').select_option(label='demo')
    admin.field('Resource name').fill('indexer')
    admin.follow('Filter')
    admin.sees('env: staging → prod')


@pytest.mark.parametrize('theme', ['default', 'material'])
def test_every_page_fits_a_phone_and_a_desktop(visit, cloud, manager, theme):
    bill = f'usage/bills/{manager.tags.costs.bills()[-1]["id"]}/?key=team'
    editor = f'resource/instance/{manager.tags.find("scratch").resource_id}/'
    for login, panel, pages in [
        (manager, PANEL, [*_PAGES, bill, editor]),
        (cloud.admin, ADMIN_PANEL, _ADMIN_PAGES),
    ]:
        user = visit(login, panel)
        user.page.context.add_cookies(
            [{'name': 'theme', 'value': theme, 'url': user.url}]
        )
        for number, page in enumerate(pages):
            user.go(panel + page)
            expect(user.ours).to_have_css('letter-spacing', _LETTER_SPACING[theme])
            expect(user.ours.locator('[role=alert]')).to_have_count(0)
            for width in (1360, 390):
                user.page.set_viewport_size({'width': width, 'height': 800})
                # Material's side bar slides away as the window narrows.
                user.page.wait_for_function(_FITS, arg=user.ours.element_handle())
                user.picture(f'{theme}-{width}-{panel.partition("/")[0]}-{number:02}')
