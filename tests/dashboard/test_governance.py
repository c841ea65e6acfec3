"""The policy form's scripts, and the launch wizard."""

from playwright.sync_api import expect

from tests.dashboard import launching
from tests.dashboard.browsing import AWKWARD, PANEL


def test_a_policy_is_previewed_saved_and_deleted(visit, project):
    manager = project.colleague('manager')
    user = visit(manager, PANEL + 'policies/create/')
    user.field('Name').fill('owners')
    user.field('Instance').check()
    user.field('Key').fill('env')
    for value in ('prod', 'slip'):
        user.field('Allowed values').fill(value)
        user.page.keyboard.press('Enter')
    user.field('Remove slip').click()
    # With no Enter after it.
    user.page.keyboard.type(f' {AWKWARD} ')
    user.control('Another Key').click()
    user.page.keyboard.type('team')
    user.field('Required').last.check()
    user.field('Default').last.fill('platform')
    user.follow('Preview')
    expect(user.control('Save Policy')).to_have_count(1)
    user.picture('policy-preview')
    user.field('Mode').select_option('enforce')
    expect(user.control('Save Policy')).to_have_count(0)
    user.follow('Preview')
    user.follow('Save Policy')
    user.sees(AWKWARD)
    user.picture('policies')
    keys = {
        'env': {'values': ['prod', AWKWARD]},
        'team': {'required': True, 'default': 'platform'},
    }
    stored = manager.tags.get_policy('owners')
    assert (stored['keys'], stored['resource_types']) == (keys, ['instance'])

    user.control('Delete Policy').click()
    user.picture('policy-delete')
    user.follow(user.page.locator('.modal .btn-danger'))
    assert manager.tags.policies() == []


def test_launching_under_an_enforced_policy(visit, project):
    policy = {'mode': 'enforce', 'keys': {'env': {'required': True, 'values': ['dev']}}}
    project.colleague('manager').tags.set_policy('needs-env', policy)
    user = visit(project)
    launching.fill_in(user, 'launched')
    user.sees('Required by the policy needs-env')
    launching.submit(user)
    refusal = user.page.locator('.ng-wizard .error-message')
    expect(refusal).to_contain_text("requires the tag 'env'")
    user.field('env').fill('dev')
    expect(user.page.locator('datalist option')).to_have_text(['dev'])
    user.field('Key').last.fill(AWKWARD)
    user.field('Value').fill(AWKWARD)
    user.picture('launch')
    launching.finish(user, 'launched')
    (server,) = project.tags.resources('instance')
    assert server.tags == {'env': 'dev', AWKWARD: AWKWARD}
