"""One policy that gives each project its own values."""

import pytest

from nova_tags import client
from nova_tags.model import compliance
from nova_tags.model.policies import Policy
from nova_tags.model.variables import Variables

OWN = '${project:cost-center}'
RULES = {'required': True, 'default': OWN, 'values': [OWN, 'shared']}


@pytest.fixture
def bind(cloud):
    def set_policy(*users, rules=RULES):
        projects = [user.project_id for user in users]
        policy = {'mode': 'enforce', 'projects': projects, 'keys': {'cc': rules}}
        cloud.admin.tags.set_policy('per-project', policy)

    yield set_policy
    for policy in cloud.admin.tags.policies():
        cloud.admin.tags.delete_policy(policy['name'])


def tag_project(user, *strings):
    user.cloud.projects[user.project_id]['tags'] = list(strings)


def with_defaults(user):
    return user.tags.with_options('defaults').update('volume', user.create_volume(), {})


def test_each_project_has_its_own_default_and_value(cloud, project, stranger, bind):
    tag_project(project, 'cost-center=0042', 'secret=x')
    tag_project(stranger, 'cost-center=$user*')
    bind(project, stranger)
    assert with_defaults(project) == {'cc': '0042'}
    assert with_defaults(stranger) == {'cc': '$user*'}
    for user, value in [(project, '$user*'), (stranger, '$users'), (project, OWN)]:
        with pytest.raises(client.Refused, match='does not allow'):
            user.create_server({'cc': value})
    project.create_server({'cc': 'shared'})

    repairs = {
        violation.project_id: violation.repair
        for violation in cloud.admin.tags.compliance(
            'instance', policy='per-project', all_projects=True
        )
    }
    assert repairs == {
        project.project_id: {'cc': '0042'},
        stranger.project_id: {'cc': '$user*'},
    }
    tag_project(project, 'cost-center=0043')
    assert with_defaults(project) == {'cc': '0043'}


def test_a_project_without_the_tag_is_told_so(project, bind):
    bind(project)
    assert with_defaults(project) == {}
    with pytest.raises(
        client.Refused, match="'cost-center=VALUE' of the Keystone project"
    ):
        project.create_server({'cc': '1'})


def test_several_values_are_all_allowed_and_give_no_default(project, bind):
    tag_project(project, 'cost-center=1', 'cost-center=2')
    bind(project)
    assert with_defaults(project) == {}
    for value in '12':
        project.create_server({'cc': value})


def test_a_client_can_check_by_the_policies_that_it_reads(project, bind):
    tag_project(project, 'cost-center=0042', 'secret=x')
    bind(project, rules={'default': f'$$ {OWN}/$project'})
    (view,) = project.tags.policies()
    assert view['project_tags'] == {'cost-center': ['0042']}
    policy_set = compliance.PolicySet(
        [Policy.from_view(view)],
        project.project_id,
        'volume',
        Variables.of_login('u', 'p'),
    )
    assert policy_set.defaults({}) == {'cc': '$ 0042/p'}


@pytest.mark.parametrize('default', ['${project:}', '${project:a', '${domain:a}'])
def test_a_reference_that_is_mistyped_is_refused(project, bind, default):
    with pytest.raises(client.Refused, match='can hold only'):
        bind(project, rules={'default': default})
