"""Our trouble never becomes Nova's."""

from concurrent import futures

import pytest

from tests.support import faults
from tests.support.cloud import wait_for

pytestmark = pytest.mark.disruptive

CLIENTS = 20


@pytest.fixture(scope='module')
def patient_nova(sandbox):
    """With calls that never time out, any thread that is free was kept free."""
    with faults.reconfigured(sandbox, 'nova', settings='timeout = 600\n'):
        yield


@pytest.mark.parametrize('service', ['cinder', 'neutron', 'keystone'])
def test_a_service_that_hangs_leaves_nova_its_threads(
    patient_nova, sandbox, project, stranger, service
):
    volume, (port,) = project.create_volume(), project.create_ports(1)
    call = {
        'cinder': lambda: project.tags.get('volume', volume),
        'neutron': lambda: project.tags.get('network-interface', port),
        'keystone': project.ec2.describe_regions,
    }[service]
    call()
    assert stranger.compute.get('/servers').ok
    with futures.ThreadPoolExecutor(CLIENTS) as pool:
        with faults.frozen(sandbox, service):
            calls = [pool.submit(call) for _ in range(CLIENTS)]
            wait_for(lambda: sum(each.done() for each in calls) == CLIENTS - 8)
            refusals = [str(each.exception()) for each in calls if each.done()]
            assert stranger.compute.get('/servers', timeout=60).ok
        assert sum(each.exception() is None for each in calls) == 8
    assert all(f'{service.title()} is not available' in each for each in refusals)
    call()
