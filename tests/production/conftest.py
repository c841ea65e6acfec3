"""A cloud of these tests' own, in place of the usual sandbox."""

import pytest

from nova_tags.sandbox import clients, layout
from tests import conftest
from tests.production import deployment
from tests.support.cloud import Cloud


@pytest.fixture(scope='session')
def production(tmp_path_factory):
    root = tmp_path_factory.mktemp('production')
    sandbox = deployment.ProxiedSandbox(root, int(conftest.FIRST_PORT) + 200)
    print(f"The services' logs are in {root / 'log'}")
    with deployment.Deployment(sandbox).running() as running:
        yield running


@pytest.fixture(scope='session')
def sandbox(production):
    return production.sandbox


@pytest.fixture(scope='session')
def cloud(sandbox):
    return Cloud(sandbox)


@pytest.fixture
def project(cloud, sandbox):
    """A member of a new project, whose clients know the region and the CA."""
    member = cloud.new_member()
    member.compute.region_name = layout.REGION
    member.ec2 = clients.ec2(sandbox.ec2_url, member.keys, ca_file=sandbox.ca_file)
    return member


@pytest.fixture
def asked_elsewhere(production):
    """The requests that the other region gets during the test."""
    production.other_region.requests.clear()
    return production.other_region.requests
