"""One resource's tags, on Horizon's own pages."""

import pytest
from playwright.sync_api import expect

from tests.dashboard import launching
from tests.dashboard.browsing import AWKWARD, PANEL
from tests.support import faults

# Below either dashboard.
_PAGES = {
    'volume': 'volumes/{}/',
    'snapshot': 'snapshots/{}',
    'vpc': 'networks/{}/detail',
    'subnet': 'networks/subnets/{}/detail',
    'network-interface': 'networks/ports/{}/detail',
    'route-table': 'routers/{}/',
}


def test_horizons_pages_have_the_tab(visit, cloud, project):
    made = project.create_one_of_each()
    user = visit(project, PANEL + 'policies/')
    admin = visit(cloud.admin, 'admin/ec2_tags/policies/')
    for type_name, page in _PAGES.items():
        project.tags.update(type_name, made[type_name], {'kind': type_name})
        for visitor, dashboard in [(user, 'project/'), (admin, 'admin/')]:
            visitor.go(dashboard + page.format(made[type_name]))
            visitor.open_tab()
            expect(visitor.field('kind')).to_have_value(type_name)
        user.picture(f'tab-{type_name}')

    admin.go(f'admin/instances/{made["instance"]}/detail')
    admin.open_tab()
    admin.field('New key').fill('kind')
    admin.page.keyboard.press('Enter')
    admin.sees('The tags were saved')
    assert project.tags.get('instance', made['instance']) == {'kind': ''}

    # Stock Horizon serves an image's page with AngularJS, unlike its test settings.
    for type_name in ('image', 'security-group'):
        project.tags.update(type_name, made[type_name], {'kind': type_name})
        user.go(f'{PANEL}?tag:kind={type_name}')
        user.follow(user.row(type_name).get_by_role('link').first)
        expect(user.page.locator('#content_body')).to_contain_text(made[type_name])


def test_the_tab_completes_and_saves_in_place(visit, project):
    untouched = {AWKWARD: AWKWARD, 'lines': ' one\r\ntwo ', 'items': ''}
    tags = {'env': 'dev', 'old': 'x', 'cost': '7'}
    server = project.create_server(untouched | tags)
    rules = {'cost': {'protected': True}, 'env': {'values': ['dev', 'prod', 'test']}}
    project.colleague('manager').tags.set_policy(
        'p', {'mode': 'enforce', 'keys': rules}
    )

    user = visit(project, f'project/instances/{server}/')
    user.open_tab()
    expect(user.ours.locator('[data-key="cost"] .fa-lock')).to_be_visible()
    expect(user.field(AWKWARD)).to_have_value(AWKWARD)
    user.field('env').fill('porod')
    expect(user.page.locator('datalist option')).to_have_text(['dev', 'prod', 'test'])
    user.field('Remove old').check()
    user.control('Another Tag').click()
    user.page.keyboard.type('team')
    user.page.keyboard.press('Tab')
    user.page.keyboard.type('web\n')
    user.sees("does not allow 'porod'")
    user.picture('tab-refused')

    user.field('env').fill('prod')
    project.tags.update('instance', server, {'env': 'test', 'theirs': 'kept'})
    user.control('Save').click()
    user.sees('someone else has changed', 'env: dev → test')
    user.picture('tab-conflict')
    user.control('Save').click()
    user.sees('The tags were saved')
    saved = {'env': 'prod', 'cost': '7', 'team': 'web', 'theirs': 'kept'}
    assert project.tags.get('instance', server) == untouched | saved
    user.picture('tab-saved')


@pytest.mark.disruptive
def test_horizon_works_on_without_tags(visit, sandbox, project):
    server = project.create_server({'env': 'dev'}, name='web')
    page = f'project/instances/{server}/'
    user = visit(project, page)

    def says(why):
        user.go(page)
        expect(user.page.locator('.tab-pane').first).to_contain_text(server)
        user.open_tab()
        user.sees(why)

    user.open_tab()
    user.field('env').fill('typed')
    with faults.tag_table_missing(sandbox):
        user.control('Save').click()
        user.sees('The tag database is not available')
        expect(user.field('env')).to_have_value('typed')
        says('The tag database is not available')
        user.picture('down')
    with faults.reconfigured(sandbox, 'nova', ours=False):
        says('does not have the nova-tags extension')
        launching.fill_in(user, 'plain')
        user.sees('does not have the nova-tags extension')
        launching.finish(user, 'plain')
