"""One resource's tags, on Horizon's own pages."""

import pytest
from playwright.sync_api import expect

from tests.dashboard import launching
from tests.dashboard.browsing import AWKWARD, PANEL
from tests.support import faults, stacks
from tests.support.cloud import unique, wait_for

_WITH_NO_TAB = ('image', 'security-group', 'elastic-ip')
_ADMINS_PAGES = {
    'volume': 'volumes/{}/',
    'snapshot': 'snapshots/{}',
    'vpc': 'networks/{}/detail',
    'subnet': 'networks/subnets/{}/detail',
    'network-interface': 'networks/ports/{}/detail',
    'route-table': 'routers/{}/',
}


def test_each_type_links_to_its_page_and_can_be_edited(visit, cloud, project):
    user, made = visit(project), project.create_one_of_each()
    for kind, uuid in made.items():
        project.tags.update(kind, uuid, {'kind': kind})
        user.go(f'{PANEL}?tag:kind={kind}')
        user.follow(user.row(kind).get_by_role('link').first)
        assert uuid in user.page.url
        if kind in _WITH_NO_TAB:
            expect(user.page.locator('#content_body')).to_contain_text(
                uuid if kind != 'elastic-ip' else 'Floating IP'
            )
            user.go(f'{PANEL}resource/{kind}/{uuid}/')
        else:
            user.open_tab()
        user.field('kind').fill('edited')
        user.page.keyboard.press('Enter')
        user.sees('The tags were saved')
        user.picture(f'tab-{kind}')
        assert project.tags.get(kind, uuid) == {'kind': 'edited'}

    admin = visit(cloud.admin, 'admin/ec2_tags/policies/')
    for kind, page in _ADMINS_PAGES.items():
        admin.go('admin/' + page.format(made[kind]))
        admin.open_tab()
        expect(admin.field('kind')).to_have_value('edited')


def test_editing_locks_and_roles(visit, cloud, project):
    untouched = {AWKWARD: AWKWARD, 'lines': ' one\r\ntwo ', 'items': ''}
    tags = {'env': 'dev', 'old': 'x', 'cost': '7'}
    stack = unique()
    template = stacks.hot({'web': stacks.instance(tags), 'disk': stacks.volume()})
    project.heat.stacks.create(stack_name=stack, template=template)
    wait_for(lambda: project.heat.stacks.get(stack).status == 'COMPLETE')
    (server,) = [each.resource_id for each in project.tags.resources('instance')]
    project.tags.update('instance', server, untouched)
    rules = {'cost': {'protected': True}, 'env': {'values': ['dev', 'prod', 'test']}}
    project.colleague('manager').tags.set_policy(
        'p', {'mode': 'enforce', 'keys': rules}
    )

    def stored():
        return stacks.user_tags(project.tags.get('instance', server))

    page = f'project/instances/{server}/'
    user = visit(project, page)
    user.open_tab()
    for key in ('cost', 'aws:cloudformation:stack-name'):
        row = user.ours.locator(f'[data-key="{key}"]')
        expect(row.locator('.fa-lock')).to_be_visible()
        expect(row.locator('input')).to_have_count(0)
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
    assert stored() == {**untouched, **tags, 'env': 'test', 'theirs': 'kept'}
    user.control('Save').click()
    user.sees('The tags were saved')
    saved = {'env': 'prod', 'cost': '7', 'team': 'web', 'theirs': 'kept'}
    assert stored() == untouched | saved
    expect(user.ours.locator('.history')).to_contain_text('env: test → prod')
    user.picture('tab-saved')
    user.follow(f'Show everything in the stack {stack}')
    expect(user.row('Volume')).to_have_count(1)
    expect(user.row('Instance')).to_have_count(1)

    reader = visit(project.colleague('reader'), page)
    reader.open_tab()
    reader.sees(AWKWARD)
    reader.picture('tab-reader')
    expect(reader.ours.locator('input:visible, button')).to_have_count(0)
    for path in ('', 'compliance/', 'policies/', 'upload/'):
        reader.go(PANEL + path)
        expect(reader.ours.locator('[type=checkbox]')).to_have_count(0)
        offered = set(map(str.strip, reader.ours.locator('.btn').all_inner_texts()))
        assert offered <= {'Filter', 'Download CSV', 'View Tags'}

    admin = visit(cloud.admin, f'admin/instances/{server}/detail')
    admin.open_tab()
    admin.sees('Protected by the policy p')
    admin.field('cost').fill('8')
    admin.control('Save').click()
    admin.sees('cost: 7 → 8')
    admin.picture('tab-admin')
    assert stored()['cost'] == '8'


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
        user.go(PANEL)
        user.sees(why)

    user.open_tab()
    user.field('env').fill('typed')
    with faults.tag_table_missing(sandbox):
        user.control('Save').click()
        user.sees('not answering')
        expect(user.field('env')).to_have_value('typed')
        says('not answering')
        user.picture('down')
    with faults.reconfigured(sandbox, 'nova', ours=False):
        says('does not have the nova-tags extension')
        launching.fill_in(user, 'plain')
        user.sees('does not have the nova-tags extension')
        launching.finish(user, 'plain')
