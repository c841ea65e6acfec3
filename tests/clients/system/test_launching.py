"""OpenStack's own tools give a server the tag that a policy requires."""

import pytest

from tests.clients import support

POLICY = {
    'mode': 'enforce',
    'resource_types': ['instance'],
    'keys': {'env': {'required': True, 'values': ['prod']}},
}


@pytest.fixture
def tofu_recipe():
    return support.RECIPES / 'opentofu' / 'launch' / 'main.tf'


@pytest.fixture
def with_tofu(tofu):
    def launch(variables, refused):
        options = [f'-var={each}' for each in variables]
        return tofu('apply', '-auto-approve', *options, status=1 if refused else 0)

    return launch


@pytest.fixture
def with_ansible(shell):
    def launch(variables, refused):
        return shell.run(
            support.PYPI_CLIENTS / 'ansible-playbook',
            support.RECIPES / 'ansible' / 'launch.yml',
            *(f'--extra-vars={each}' for each in variables),
            status=2 if refused else 0,
        )

    return launch


@pytest.mark.parametrize('tool', ['with_tofu', 'with_ansible'])
def test_a_server_is_born_tagged_or_refused(request, cloud, project, shell, tool):
    shell.environment.update(project.environment)
    project.colleague('manager').tags.set_policy('base', POLICY)
    launch = request.getfixturevalue(tool)
    place = [f'{key}={getattr(cloud, key)}' for key in ('image', 'flavor', 'network')]

    result = launch([*place, 'env=prd'], refused=True)
    assert "nearest is 'prod'" in ' '.join((result.stdout + result.stderr).split())
    assert not list(project.sdk.compute.servers())

    launch([*place, 'env=prod'], refused=False)
    assert project.tags.find('web').tags == {'env': 'prod'}
