import pytest
from keystoneauth1 import access, fixture


@pytest.fixture
def token():
    def with_catalog(*endpoints, **fields):
        """Each endpoint is a type, a region, an interface and a URL."""
        body = fixture.V3Token(project_id='p', **fields)
        for kind, region, interface, url in endpoints:
            body.add_service(kind).add_endpoint(interface, url, region)
        return access.create(body=body, auth_token='token')

    return with_catalog
