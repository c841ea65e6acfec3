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
    second = {'env': {'values': ['dev', 'prod']}}
    expiry = [{'match': {'env': 'dev'}, 'after': '14d'}]
    manager.tags.set_policy(
        'second', {'mode': 'enforce', 'keys': second, 'expiry': expiry}
    )
    manager.tags.set_policy(
        'z-audit', {'keys': {'env': {'required': True, 'values': ['qa']}}}
    )
    user = visit(project)
    status, answer = _get(user, PANEL + 'launch/?key=env&value=dev')
    assert status == 200
    assert [
        (row['key'], row['is_required'], row['help']) for row in answer['keys']
    ] == [
        ('env', True, 'Required by the policy enforced. Allowed: dev, prod'),
        ('note', False, 'If left empty, it becomes x.'),
        ('owner', False, f'If left empty, it becomes {project.name}.'),
        ('team', False, 'The policy audited reports a resource without it.'),
    ]
    assert 'stops it after 14d' in answer['notes'][0]
    _, answer = _get(user, PANEL + 'launch/?key=env&value=qa')
    assert ("does not allow 'qa'" in answer['refusals'][0], answer['notes']) == (
        True,
        [],
    )
    _, offered = _get(user, PANEL + 'completions/?for_instance')
    assert ['env', ['dev', 'prod']] in offered['keys']


def test_a_reader_cannot_launch_with_tags(visit, project):
    refusal = {'problem': 'You are not allowed to change tags.'}
    assert _get(visit(project.colleague('reader')), PANEL + 'launch/') == (400, refusal)
