import pytest

from tests.support.native import refusal

KEYS = {
    'env': {'required': True, 'values': ['prod', 'dev*']},
    'owner': {'required': True, 'default': '$user'},
    'cost-center': {'protected': True},
}
POLICY = {'mode': 'enforce', 'resource_types': ['instance'], 'keys': KEYS}


@pytest.fixture
def ruled(project):
    """A member under POLICY, and its manager."""
    manager = project.colleague('manager')
    manager.tags.set_policy('base', POLICY)
    return project, manager


def test_who_may_set_a_policy(ruled, stranger):
    member, manager = ruled
    assert refusal(member.tags.set_policy, 'base', POLICY)[0] == 403
    assert refusal(member.tags.delete_policy, 'base')[0] == 403
    assert (
        refusal(manager.tags.set_policy, 'x', {**POLICY, 'projects': ['*']})[0] == 403
    )
    assert refusal(stranger.tags.get_policy, 'base')[0] == 404
    assert refusal(list, member.tags.compliance(policy='typo'))[0] == 404
    assert refusal(list, member.tags.compliance(all_projects=True))[0] == 403
    stored, (warning,) = manager.tags.set_policy('zwölf', {'keys': {'ENV': {}}})
    assert "'base'" in warning
    assert member.tags.get_policy('zwölf') == stored
    manager.tags.delete_policy('zwölf')


def test_a_projects_name_is_stored_as_its_id(cloud, project):
    given = {**POLICY, 'projects': [project.project_name]}
    stored, _ = cloud.admin.tags.set_policy('by-name', given)
    assert stored['projects'] == [project.project_id]
    cloud.admin.tags.delete_policy('by-name')


def test_compliance_names_each_problem_with_its_repair(ruled):
    member, manager = ruled
    manager.tags.set_policy('base', {**POLICY, 'mode': 'audit'})
    server = member.create_server({'Env': 'Prod'})
    found = [(v.resource_id, v.problem, v.repair) for v in member.tags.compliance()]
    assert found == [
        (server, 'case', {'Env': None, 'env': 'prod'}),
        (server, 'missing', {'owner': member.name}),
    ]
