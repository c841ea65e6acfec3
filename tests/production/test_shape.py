"""What the other tests here count on."""

import pytest
import requests

from nova_tags.sandbox import layout
from tests.production import other_region


@pytest.mark.parametrize('service', ['nova', 'heat'])
def test_no_option_of_ours_is_set(sandbox, service):
    assert '[ec2_tags' not in sandbox.config_file(service).read_text()


def test_the_other_region_comes_first_for_every_service(project):
    session = project.sdk.session
    for service in session.auth.get_access(session).service_catalog.catalog:
        for interface in ('public', 'internal'):
            assert [
                each['region']
                for each in service['endpoints']
                if each['interface'] == interface
            ] == [other_region.NAME, layout.REGION], service['type']


@pytest.mark.parametrize('service_type', ['identity', 'compute', 'ec2'])
def test_the_catalog_points_at_tls_with_a_private_ca(project, service_type):
    url = project.sdk.session.get_endpoint(
        service_type=service_type, interface='internal', region_name=layout.REGION
    )
    with pytest.raises(requests.exceptions.SSLError, match='CERTIFICATE_VERIFY_FAILED'):
        requests.get(url, timeout=60)
