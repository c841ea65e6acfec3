"""What breaks a policy, and its repair."""

from nova_tags.dashboard.views import changes
from tests.unit_dashboard.browsing import ADMIN_PANEL, PANEL, text_of

COMPLIANCE = PANEL + 'compliance/'
_KEYS = {'env': {'values': ['prod']}, 'team': {'required': True, 'default': 'platform'}}


def test_one_resource_is_repaired(visit, project, manager):
    cased = project.create_server({'Env': 'prod'}, name='cased')
    project.create_server({'env': 'qa', 'team': 'x'}, name='odd')
    user = visit(project, COMPLIANCE)
    user.sees('until there is a tag policy')
    manager.tags.set_policy('owners', {'keys': _KEYS})
    user.follow('Compliance')
    assert "does not allow 'qa'" in text_of(user.row('odd'))
    user.follow('Repair')
    user.follow('Apply')
    assert project.tags.get('instance', cased) == {'env': 'prod', 'team': 'platform'}
    user.follow('Done')
    assert user.texts('//tbody/tr/td[1]') == ['odd']


def test_repair_all_previews_what_the_controls_show(visit, project, manager):
    server, volume = project.create_server(), project.create_volume()
    manager.tags.set_policy('owners', {'keys': _KEYS})
    other = {'cost': {'required': True, 'default': '0'}}
    manager.tags.set_policy('billing', {'keys': other})
    user = visit(project, COMPLIANCE)
    user.fill('Type', 'volume')
    user.fill('Policy', 'owners')
    user.follow('Repair All')
    assert project.tags.get('volume', volume) == {}
    user.follow('Apply')
    assert project.tags.get('volume', volume) == {'team': 'platform'}
    assert project.tags.get('instance', server) == {}
    user.follow('Done')
    user.sees('Nothing here breaks a tag policy')


def test_a_long_repair_says_what_remains(visit, project, manager, monkeypatch):
    monkeypatch.setattr(changes, 'MAX_STEPS', 2)
    project.create_ports(3)
    manager.tags.set_policy('owners', {'keys': _KEYS})
    user = visit(project, COMPLIANCE)
    user.follow('Repair All')
    user.sees('2 resources will change', 'Repair again for the other 1')


def test_an_admin_repairs_the_whole_cloud(visit, cloud, project, cloud_policy_name):
    bare = project.create_server(name='bare')
    admin = visit(cloud.admin, ADMIN_PANEL + 'policies/create/')
    admin.fill('Name', cloud_policy_name)
    admin.check('Instance')
    admin.fill('Key', 'team')
    admin.check('Required')
    admin.fill('Default', 'shared')
    admin.follow('Preview')
    admin.sees('1 resource breaks this policy')
    admin.follow('Save Policy')
    admin.follow(cloud_policy_name)
    assert project.project_name in text_of(admin.row('bare'))
    assert admin.controls('bare')[0].get('href') == f'/admin/instances/{bare}/detail'
    admin.follow('Repair All')
    admin.follow('Apply')
    assert project.tags.get('instance', bare) == {'team': 'shared'}
    admin.follow('Undo')
    assert project.tags.get('instance', bare) == {}


def test_a_clean_first_page_is_not_taken_for_a_clean_cloud(
    visit, cloud, project, manager
):
    for _ in range(1101):
        project.create_server()
    manager.tags.set_policy('spelling', {'keys': {'env': {}}})
    admin = visit(cloud.admin, ADMIN_PANEL + 'compliance/')
    admin.sees('Choose Next to check more')
    admin.follow('Next »')
    admin.sees('The remaining resources all pass')
    user = visit(manager, COMPLIANCE)
    user.sees('Nothing here breaks a tag policy')
    user.follow('Policies')
    user.follow('Edit Policy')
    user.follow('Preview')
    user.sees('too many to preview')


def test_a_repair_does_only_what_its_preview_showed(visit, project, manager):
    server = project.create_server()
    manager.tags.set_policy('owners', {'keys': _KEYS})
    user = visit(project, COMPLIANCE)
    user.follow('Repair All')
    newer = project.create_server()
    other_default = {'team': {'required': True, 'default': 'other'}}
    manager.tags.set_policy('owners', {'keys': other_default})
    user.follow('Apply')
    assert project.tags.get('instance', server) == {'team': 'platform'}
    assert project.tags.get('instance', newer) == {}


def test_the_list_is_counted_sorted_searched_and_paged(
    visit, project, manager, api_calls
):
    servers = [project.create_server(name=f'web{number:02}') for number in range(25)]
    project.create_volume(name='Disk')
    manager.tags.set_policy('owners', {'keys': _KEYS})
    user = visit(project, COMPLIANCE)
    user.sees('Displaying 1 to 20 of 26')
    assert user.texts('//tbody/tr/td[1]')[:2] == ['Disk', 'web00']
    user.follow('Name')
    user.follow('Next »')
    assert user.texts('//tbody/tr/td[1]')[-2:] == ['web00', 'Disk']
    api_calls.clear()
    user.follow(user.find('//a[@rel="prev"]')[0])
    for_few = len(api_calls)
    for _ in range(2000):
        project.create_server(name='many')
    api_calls.clear()
    user.go(COMPLIANCE)
    assert len(api_calls) == for_few

    user.fill('Name contains', 'WEB2')
    user.follow('Repair All')
    user.follow('Apply')
    assert {tag.resource_id for tag in project.tags.list()} == set(servers[20:])


def test_an_admin_picks_a_project_to_search_and_repair(visit, cloud, project, manager):
    other = cloud.new_member()
    for user in (project, other):
        user.create_server(name=f'of-{user.project_name}')
        user.colleague('manager').tags.set_policy('owners', {'keys': _KEYS})
    admin = visit(cloud.admin, ADMIN_PANEL + 'compliance/')
    admin.sees('Displaying 2 problems')
    admin.fill('Project', project.project_id)
    admin.follow('Filter')
    assert admin.texts('//tbody/tr/td[1]') == [f'of-{project.project_name}']
    admin.follow('Repair All')
    admin.follow('Apply')
    assert (project.tags.summary(), other.tags.summary()) == (
        {'team': {'platform': 1}},
        {},
    )
    path = f'/os-ec2-tags/compliance/sorted?project_id={project.project_id}'
    assert other.compute.get(path).status_code == 403
