"""The policy form's scripts, the launch wizard, and the demo."""

from playwright.sync_api import expect

from nova_tags.sandbox import clients
from tests.dashboard import launching
from tests.dashboard.browsing import AWKWARD, PANEL
from tests.support.cloud import User


def test_a_policy_is_previewed_saved_and_deleted(visit, project):
    manager = project.colleague('manager')
    user = visit(manager, PANEL + 'policies/create/')
    user.field('Name').fill('owners')
    user.field('Instance').check()
    user.field('Key').fill('env')
    user.field('Allowed values').fill(f'prod\n {AWKWARD} \n\n')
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


def test_the_demo_is_worth_a_look(visit, sandbox, cloud, dashboard_url):
    output = cloud.admin.run('nova-tags-sandbox', 'demo', sandbox.root).stdout
    assert dashboard_url + PANEL in output
    demo = User(cloud, clients.connect(sandbox, 'demo'))
    user = visit(demo, PANEL + '?tag:env=*')
    user.sees('api-1', 'ledger', 'backend', 'shop')
    user.go(PANEL + '?tag:team=*')
    user.picture('demo')
    user.follow('Compliance')
    user.sees('notebook', 'Repair:')
    user.picture('demo-compliance')
    user.follow('History')
    user.sees('env: staging → prod')
    user.follow('Costs')
    user.field('Group by key').fill('team')
    # Horizon's date picker would clear this, if it took the field for its own.
    user.field('From (UTC)').fill('yesterday')
    user.follow('Show Usage')
    expect(user.field('From (UTC)')).to_have_value('yesterday')
    user.sees('payments')
    user.picture('demo-usage')
    user.go('project/')
    expect(user.page.locator('#content_body')).to_contain_text('api-1')
    expect(user.page.locator('.messages .alert')).to_have_count(0)
