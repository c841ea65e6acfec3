"""Policies, compliance, usage and launching."""

import csv
import io

from playwright.sync_api import expect

from nova_tags.client import cells
from nova_tags.sandbox import clients
from tests.dashboard import launching
from tests.dashboard.browsing import AWKWARD, PANEL
from tests.support import clones
from tests.support.cloud import User, unique

ADMIN_PANEL = 'admin/ec2_tags/'


def test_a_policy_is_previewed_saved_repaired_to_and_deleted(visit, project):
    cased = project.create_server({'Env': 'prod'}, name='cased', wait=False)
    project.create_server({'env': 'qa', 'team': 'x'}, name='odd', wait=False)
    manager = project.colleague('manager')
    user = visit(manager, PANEL + 'compliance/')
    user.sees('until there is a tag policy')
    user.follow('Policies')
    user.picture('policies-empty')
    user.follow('Create Policy')
    user.field('Name').fill('our/owners')
    user.field('Instance').check()
    user.field('Key').fill('env')
    user.field('Allowed values').fill(f'prod\n {AWKWARD} \n\n')
    user.field('Default').fill('qa')
    user.control('Another Key').click()
    user.page.keyboard.type('team')
    user.field('Required').last.check()
    user.field('Default').last.fill('platform')
    user.follow('Preview')
    user.sees("its name 'our/owners' must be")
    user.field('Name').fill('owners')
    user.follow('Preview')
    user.sees("the default 'qa' of the key 'env' is not one of its values")
    user.field('Default').first.fill('')
    user.follow('Preview')
    user.sees('2 resources break this policy')
    user.picture('policy-preview')
    assert manager.tags.policies() == []
    user.follow('Save Policy')
    user.picture('policies')
    keys = {
        'env': {'values': ['prod', AWKWARD]},
        'team': {'required': True, 'default': 'platform'},
    }
    stored = manager.tags.get_policy('owners')
    assert (stored['keys'], stored['resource_types']) == (keys, ['instance'])

    user.follow('Edit Policy')
    user.follow('Preview')
    user.field('Mode').select_option('enforce')
    expect(user.control('Save Policy')).to_have_count(0)
    manager.tags.set_policy('owners', {'keys': {'theirs': {}}})
    user.follow('Preview')
    user.sees('Someone has changed')
    user.follow('Preview')
    user.follow('Save Policy')
    assert manager.tags.get_policy('owners') == {**stored, 'mode': 'enforce'}

    user.follow('Compliance')
    expect(user.row('odd')).to_contain_text("does not allow 'qa'")
    user.picture('compliance')
    user.follow('Repair')
    assert project.tags.get('instance', cased) == {'env': 'prod', 'team': 'platform'}
    user.follow('Done')
    expect(user.ours.locator('tbody tr')).to_have_count(1)

    manager.tags.set_policy('owners', {'keys': {'env': {'values': ['prod', '']}}})
    user.go(PANEL + 'policies/owners/edit/')
    user.sees('This form would lose')
    user.follow('Policies')
    user.control('Delete Policy').click()
    user.picture('policy-delete')
    user.follow(user.page.locator('.modal .btn-danger'))
    assert manager.tags.policies() == []


def test_usage_and_the_whole_cloud(visit, cloud, project):
    key, name = unique(), unique()
    project.create_server({key: AWKWARD}, name='tagged')
    bare = project.create_server(name=name)
    user = visit(project, PANEL + 'usage/')
    user.picture('usage-empty')
    user.field('Group by key').fill(key)
    user.field('From (UTC)').fill('soonish')
    user.follow('Show Usage')
    user.sees("'soonish' is not a date")
    user.field('From (UTC)').fill('yesterday')
    user.follow('Show Usage')
    expect(user.ours.locator('tbody td:first-child')).to_have_text([AWKWARD, 'no tag'])
    expect(user.ours.locator('.progress-bar')).to_have_count(2)
    rows = list(csv.DictReader(io.StringIO(user.download())))
    assert [row['value'] for row in rows] == [cells.quote(AWKWARD), '']
    assert all(0 < float(row['instance_hours']) < 1 for row in rows)

    owner = project.sdk.config.config['auth']['project_name']
    admin = visit(cloud.admin, f'{ADMIN_PANEL}usage/?key={key}')
    expect(admin.row(AWKWARD)).to_contain_text(owner)
    admin.picture('admin-usage')
    admin.follow('Policies')
    admin.follow('Create Policy')
    admin.field('Name').fill(key)
    admin.field('Instance').check()
    admin.ours.locator('[name=projects]').fill(project.project_id)
    admin.field('Key').fill(key)
    admin.field('Required').check()
    admin.field('Default').fill('shared')
    admin.follow('Preview')
    admin.picture('admin-policy')
    admin.follow('Save Policy')
    admin.picture('admin-policies')
    admin.follow(admin.row(key).get_by_role('link', name=key))
    expect(admin.row(name)).to_contain_text(owner)
    admin.picture('admin-compliance')
    admin.follow('Repair All')
    assert project.tags.get('instance', bare) == {key: 'shared'}
    admin.follow('Undo')
    assert project.tags.get('instance', bare) == {}
    admin.picture('admin-history')
    cloud.admin.tags.delete_policy(key)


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
    user.go(PANEL + 'usage/?key=team')
    user.sees('payments')
    user.picture('demo-usage')
    user.go('project/')
    expect(user.page.locator('#content_body')).to_contain_text('api-1')
    expect(user.page.locator('.messages .alert')).to_have_count(0)


def test_a_clean_first_page_is_not_taken_for_a_clean_project(visit, sandbox, project):
    clones.clone(sandbox, project.create_server(), 1100)
    manager = project.colleague('manager')
    manager.tags.set_policy('spelling', {'keys': {'env': {}}})
    user = visit(manager, PANEL + 'compliance/')
    user.sees('Choose Next to check more')
    user.follow(user.ours.locator('a[rel=next]'))
    user.sees('The remaining resources all pass')
    user.follow('Policies')
    user.follow('Edit Policy')
    user.follow('Preview')
    user.sees('too many to preview')
