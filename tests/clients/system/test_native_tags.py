"""OpenTofu's OpenStack provider sets and changes tags, and then sees no drift."""

import pytest

from tests.clients import support


@pytest.fixture
def tofu_recipe():
    return support.RECIPES / 'opentofu' / 'native' / 'main.tf'


@pytest.fixture
def older_name_of_cinder(cloud, sandbox):
    """The provider looks for Cinder only under this type."""
    identity = cloud.admin.sdk.identity
    service = identity.create_service(name='cinderv3', type='volumev3')
    identity.create_endpoint(
        service_id=service.id,
        interface='public',
        region_id=cloud.admin.environment['OS_REGION_NAME'],
        url=sandbox.url('cinder') + '/v3',
    )
    yield
    identity.delete_service(service)


@pytest.mark.usefixtures('older_name_of_cinder')
def test_each_resource_is_found_by_its_tag(cloud, project, shell, tofu):
    shell.environment.update(project.environment)
    # A default must not show up in what the provider reads back.
    policy = {'mode': 'enforce', 'keys': {'owner': {'default': 'ops'}}}
    project.colleague('manager').tags.set_policy('base', policy)
    place = [
        f'-var={key}={getattr(cloud, key)}' for key in ('image', 'flavor', 'network')
    ]
    for team in ('blue', 'red'):
        tofu('apply', '-auto-approve', *place, f'-var=team={team}')
        cloud.run_jobs('adopt')
        found = project.tags.list(key='team', value=team)
        assert sorted(tag.resource_type for tag in found) == [
            'elastic-ip',
            'instance',
            'volume',
            'vpc',
        ]
        tofu('plan', '-detailed-exitcode', *place, f'-var=team={team}')
