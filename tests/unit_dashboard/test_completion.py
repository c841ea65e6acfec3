"""What the scripts ask for."""

from tests.unit_dashboard.browsing import ADMIN_PANEL, AWKWARD, PANEL


def _get(user, url):
    response = user.client.get(url)
    return response.status_code, response.json()


def test_allowed_values_come_before_the_most_used(visit, project, manager):
    for value in ('rare', 'usual', 'usual', 'prod'):
        project.create_server({'env': value})
    project.create_server({AWKWARD: AWKWARD})
    keys = {'env': {'values': ['prod', 'dev', 'test*']}, 'team': {'required': True}}
    manager.tags.set_policy('p', {'keys': keys})
    offered = [
        [AWKWARD, [AWKWARD]],
        ['env', ['dev', 'prod', 'usual', 'rare']],
        ['team', []],
    ]
    assert _get(visit(project), PANEL + 'completions/') == (200, {'keys': offered})


def test_only_the_admin_panel_offers_other_projects_keys(visit, cloud, project):
    project.create_server({project.name: 'x'})
    admin = visit(cloud.admin)
    _, everywhere = _get(admin, ADMIN_PANEL + 'completions/')
    assert [project.name, ['x']] in everywhere['keys']
    assert _get(admin, PANEL + 'completions/') == (200, {'keys': []})


def test_a_launch_lists_the_required_keys(visit, project, manager):
    needed = {'required': True, 'default': '$user'}
    enforced = {'owner': needed, 'env': {'required': True}, 'note': {'default': 'x'}}
    manager.tags.set_policy('enforced', {'mode': 'enforce', 'keys': enforced})
    manager.tags.set_policy('audited', {'keys': {'team': needed}})
    of_volumes = {'resource_types': ['volume'], 'keys': {'backup': needed}}
    manager.tags.set_policy('volumes', of_volumes)
    status, answer = _get(visit(project), PANEL + 'launch/')
    assert status == 200
    assert sorted(answer['required'], key=lambda row: row['key']) == [
        {'key': 'env', 'policy': 'enforced', 'default': None},
        {'key': 'owner', 'policy': 'enforced', 'default': project.name},
        {'key': 'team', 'policy': 'audited', 'default': None},
    ]


def test_a_reader_cannot_launch_with_tags(visit, project):
    refusal = {'problem': 'You are not allowed to change tags.'}
    assert _get(visit(project.colleague('reader')), PANEL + 'launch/') == (400, refusal)
