"""What only a browser shows: scripts, the keyboard and Create Volume."""

from playwright.sync_api import expect

from tests.dashboard import launching
from tests.dashboard.browsing import PANEL
from tests.support.cloud import wait_for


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


def test_a_bulk_change_is_made_and_undone_by_keyboard_alone(visit, project):
    web = project.create_server(name='web', wait=False)
    user = visit(project)
    keyboard = user.page.keyboard

    def press_on(control, key='Enter'):
        user.tab_to(control)
        with user.page.expect_navigation():
            keyboard.press(key)

    user.tab_to(user.field('Name contains'))
    keyboard.type('web')
    press_on(user.control('Filter'))
    user.tab_to(user.field('web'))
    keyboard.press('Space')
    press_on(user.control('Edit Selected'))
    user.tab_to(user.field('Key'))
    keyboard.type('team')
    keyboard.press('Tab')
    keyboard.type('blue')
    press_on(user.control('Preview'))
    press_on(user.control('Apply'))
    assert project.tags.get('instance', web) == {'team': 'blue'}
    press_on(user.control('Undo'))
    user.tab_to(user.field('User'))
    keyboard.type(project.sdk.config.config['auth']['username'])
    press_on(user.control('Filter'))
    user.sees('Displaying 2 changes', 'Instance web')


def test_slips_and_refusals_in_a_new_row_are_named(visit, project):
    server = project.create_server({'backup': 'daily', 'cost': '7'}, wait=False)
    policy = {'mode': 'enforce', 'keys': {'cost': {'protected': True}}}
    project.colleague('manager').tags.set_policy('p', policy)
    user = visit(project, f'{PANEL}resource/instance/{server}/')
    for key, words in [('cost', 'Protected by'), ('backup', 'has a row already')]:
        user.field('New key').last.fill(key)
        user.field('New value').last.fill('typed')
        user.control('Save').click()
        expect(user.ours.locator('[data-outcome]')).to_contain_text(words)
        expect(user.field('New value').last).to_have_value('typed')
    user.field('New key').last.fill('Backup')
    user.control('Save').click()
    expect(user.ours.locator('[data-outcome]')).to_contain_text("beside 'backup'")
