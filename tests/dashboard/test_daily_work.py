"""What only a browser shows: scripts, narrow screens, themes and Create Volume."""

import pytest
from playwright.sync_api import expect

from nova_tags.sandbox import clients
from tests.dashboard import launching
from tests.dashboard.browsing import PANEL
from tests.support.cloud import User, wait_for

_PAGES = [
    *(
        'overview/',
        'resources/',
        'compliance/',
        'policies/',
        'policies/lifecycle/edit/',
    ),
    *('usage/?key=team', 'usage/resources/?key=team&value=payments', 'usage/budgets/'),
    *('lifecycle/', 'history/'),
]
_ADMIN_PAGES = [
    '',
    'policies/create/',
    'usage/rates/',
    'usage/close/',
    'history/',
    'jobs/',
]


def test_ticks_outlast_paging_and_a_double_click_tells_the_truth(visit, project):
    ports = project.create_ports(21)
    user = visit(project, PANEL + '?resource_type=network-interface')
    user.ours.locator('tbody [type=checkbox]').first.check()
    user.follow(user.ours.locator('[rel=next]'))
    user.ours.locator('tbody [type=checkbox]').first.check()
    user.sees('2 selected')
    user.follow('Edit Selected')
    user.field('Key').fill('team')
    user.follow('Preview')
    for button, outcome in [
        ('Apply', '2 resources were changed'),
        ('Undo', '2 changes were undone'),
    ]:
        with user.page.expect_navigation():
            user.control(button).dblclick()
        expect(user.page.locator('body')).to_contain_text(outcome)
    assert list(project.tags.list(resource_id=ports[:20])) == []


def test_new_servers_and_volumes_are_told_their_rules(visit, project):
    policy = {
        'mode': 'enforce',
        'keys': {'env': {'required': True, 'values': ['dev', 'prod']}},
        'expiry': [{'match': {'env': 'dev'}, 'after': '14d'}],
    }
    project.colleague('manager').tags.set_policy('rules', policy)
    user = visit(project)
    launching.fill_in(user, 'new')
    user.field('env').fill('qa')
    user.sees("does not allow 'qa'")
    user.field('env').fill('dev')
    user.sees('stops it after 14d')
    user.picture('launch-expiry')
    user.page.route('**/api/nova/servers/', lambda route: route.abort())
    launching.submit(user)
    expect(user.page.locator('.ng-wizard .error-message')).to_have_text(
        'The connection was lost. Look for the instance before you try again.'
    )

    user.go('project/volumes/create/')
    field = user.page.get_by_label('Tag: env')
    field.fill('qa')
    user.page.click('[type=submit][value="Create Volume"]')
    expect(user.page.locator('.alert-danger')).to_contain_text("does not allow 'qa'")
    user.picture('create-volume')
    field.fill('prod')
    user.page.click('[type=submit][value="Create Volume"]')
    (tag,) = wait_for(lambda: list(project.tags.list('volume')))
    assert (tag.key, tag.value) == ('env', 'prod')


@pytest.fixture(scope='module')
def demo_manager(cloud, sandbox, dashboard_url):
    cloud.admin.run('nova-tags-sandbox', 'demo', sandbox.root)
    cloud.run_jobs('meter')
    return User(cloud, clients.connect(sandbox, 'manager'))


@pytest.mark.parametrize(('theme', 'width'), [('default', 1360), ('material', 390)])
def test_no_page_is_wider_than_the_screen(visit, cloud, demo_manager, theme, width):
    for login, panel, pages in [
        (demo_manager, PANEL, _PAGES),
        (cloud.admin, 'admin/ec2_tags/', _ADMIN_PAGES),
    ]:
        user = visit(login, panel)
        user.page.context.add_cookies(
            [{'name': 'theme', 'value': theme, 'url': user.url}]
        )
        user.page.set_viewport_size({'width': width, 'height': 800})
        for page in pages:
            user.go(panel + page)
            name = '-'.join(filter(None, (panel + page).partition('?')[0].split('/')))
            user.picture(f'{theme}-{name}')
            expect(user.ours.locator('[role=alert]')).to_have_count(0)
            assert user.ours.evaluate(
                'ours => ours.scrollWidth <= ours.clientWidth + 16'
            ), page


def test_a_form_is_refused_after_a_switch_in_another_tab(visit, cloud, project):
    manager, other = (
        project.colleague('manager'),
        cloud.new_member().colleague('manager'),
    )
    identity = cloud.admin.sdk.identity
    identity.assign_project_role_to_user(
        other.project_id, manager.sdk.current_user_id, identity.find_role('manager')
    )
    for each in (manager, other):
        each.tags.set_policy('p', {'keys': {'env': {}}})
    user = visit(manager)
    user.go(f'auth/switch/{project.project_id}/?next=/{PANEL}policies/')
    assert user.page.request.get(
        f'{user.url}auth/switch/{other.project_id}/?next=/{PANEL}policies/'
    ).ok
    user.control('Delete Policy').click()
    user.follow(user.page.locator('.modal .btn-danger'))
    user.sees('not of this project')
    assert len(other.tags.policies()) == len(manager.tags.policies()) == 1
