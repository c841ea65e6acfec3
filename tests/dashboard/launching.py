"""Horizon's Launch Instance wizard."""

from playwright.sync_api import expect

from nova_tags.sandbox import seed


def fill_in(user, name):
    """Give all that Nova needs, and stop at the Tags step."""
    page = user.page

    def step(title):
        page.locator('.wizard-nav').get_by_text(title, exact=True).click()
        return page.locator('.wizard-steps .step:visible')

    def choose(title, item):
        step(title).locator('tr', has_text=item).locator('.fa-arrow-up').click()

    user.go('project/instances/')
    page.click('#instances__action_launch-ng')
    page.fill('#name', name)
    step('Source').locator('#vol-create', has_text='No').click()
    choose('Source', seed.IMAGE)
    choose('Flavor', 'm1.small')
    step('Tags')


def submit(user):
    user.page.click('.ng-wizard .finish')


def finish(user, name):
    submit(user)
    expect(user.page.locator('#instances')).to_contain_text(name)
