"""The history of tags, and undo."""

from tests.unit_dashboard.browsing import ADMIN_PANEL, AWKWARD, PANEL, text_of

HISTORY = PANEL + 'history/'


def _open_request(user, change):
    user.follow(user.row(change).xpath('td[last()]/a')[0])


def test_a_request_is_found_and_undone(visit, project):
    user = visit(project, HISTORY)
    user.sees('No changes are recorded')
    server = project.create_server({'env': 'dev'})
    project.tags.update('instance', server, {'env': '', AWKWARD: AWKWARD})
    user.follow('History')
    assert project.name in text_of(user.row('env: no tag → dev'))
    assert user.controls('Undo') == []
    _open_request(user, 'env: dev → empty')
    assert sorted(user.texts('//tbody/tr/td[3]')) == [
        f'{AWKWARD}: no tag → {AWKWARD}',
        'env: dev → empty',
    ]
    assert visit(project.colleague('reader'), user.url).controls('Undo') == []
    user.follow('Undo')
    user.sees('2 changes were undone')
    assert project.tags.get('instance', server) == {'env': 'dev'}


def test_an_undo_leaves_a_later_change(visit, project):
    server = project.create_server({'env': 'dev'})
    project.tags.update('instance', server, {'env': 'prod'})
    user = visit(project, HISTORY)
    _open_request(user, 'no tag → dev')
    user.follow('Undo')
    assert "'env'" in user.texts('//*[@role="alert"]')[0]
    assert project.tags.get('instance', server) == {'env': 'prod'}


def test_an_undo_names_what_it_skips(visit, project):
    deleted, kept = project.create_server(), project.create_server()
    project.tags.change([('instance', deleted), ('instance', kept)], {'env': 'dev'})
    project.delete_server(deleted)
    user = visit(project, f'{HISTORY}?resource_id={kept}')
    _open_request(user, 'no tag → dev')
    user.follow('Undo')
    user.sees('1 change was undone', "1 could not be undone, such as: 'env'")


def test_a_long_history_has_pages(visit, project):
    server = project.create_server({f'k{number}': '' for number in range(25)})
    project.create_server({'other': ''})
    user = visit(project, f'{PANEL}resource/instance/{server}/')
    user.follow('All of its history')
    assert len(user.find('//tbody/tr')) == 20
    user.follow('Next »')
    assert len(user.find('//tbody/tr')) == 5


def test_only_the_admin_panel_has_other_projects(visit, cloud, project):
    project.create_server({'audited': 'x'})
    admin = visit(cloud.admin, ADMIN_PANEL + 'history/')
    assert project.project_name in text_of(admin.row('audited'))
    admin.go(HISTORY)
    admin.sees('No changes are recorded')


def test_the_rest_is_undone_after_a_conflict(visit, project):
    made = [project.create_server(name=name) for name in ('web', 'db')]
    project.tags.change([('instance', each) for each in made], {'env': 'dev'})
    colleague = project.colleague('member')
    colleague.tags.update('instance', made[0], {'env': 'prod'})
    user = visit(project, HISTORY)
    assert colleague.name in text_of(user.row('dev → prod'))
    _open_request(user, 'Instance db')
    user.follow('Undo')
    user.sees("'env' of the server 'web'")
    user.follow('Undo the Rest')
    assert [project.tags.get('instance', each) for each in made] == [
        {'env': 'prod'},
        {},
    ]


def test_the_history_is_filtered_and_paged_backwards(visit, cloud, project):
    colleague = project.colleague('member')
    server = project.create_server({f'k{number}': '' for number in range(45)})
    colleague.tags.update('instance', server, {'theirs': 'x'})
    user = visit(project, HISTORY)
    user.follow('Next »')
    second = user.texts('//tbody/tr')
    user.follow('Next »')
    user.follow('\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK} Previous')
    assert user.texts('//tbody/tr') == second
    for label, value, count in [
        ('User', colleague.name, 1),
        ('Key', 'k4?', 6),
        ('Through (UTC)', '2020-01-01', 0),
    ]:
        user.go(HISTORY)
        user.fill(label, value)
        user.follow('Filter')
        assert len(user.find('//tbody/tr[td[2]]')) == count
    cloud.new_member().create_server({'elsewhere': ''})
    admin = visit(cloud.admin, ADMIN_PANEL + 'history/')
    admin.fill('Project', project.project_id)
    admin.follow('Filter')
    assert 'elsewhere' not in text_of(admin.page)
    admin.sees('theirs')
    asked = project.compute.get(
        '/os-ec2-tags/history', params={'project_id': cloud.admin.project_id}
    )
    assert asked.status_code == 403


def test_undo_is_not_offered_for_heats_requests(visit, project):
    project.with_service_token().update('instance', project.create_server(), {'k': 'v'})
    user = visit(project, HISTORY)
    _open_request(user, 'no tag → v')
    assert user.controls('Undo') == []
