"""From a signed request to its caller."""

from keystoneauth1.identity import access

from nova_tags.api.aws.auth import signature
from nova_tags.backends import keystone, nova
from nova_tags.resources.caller import Caller
from nova_tags.service import Service


class Authenticator:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._keystone = keystone.Keystone(service.conf, service.http)

    def caller(self, signed: signature.SignedRequest, request_id: str) -> Caller:
        token = self._keystone.authenticate(signed.credentials, request_id)
        context = nova.RequestContext(
            user_id=token.user_id,
            project_id=token.project_id,
            user_domain_id=token.user_domain_id,
            project_domain_id=token.project_domain_id,
            roles=token.role_names,
            is_admin_project=token.is_admin_project,
            request_id=request_id,
        )
        return self._service.caller(
            context, access.AccessInfoPlugin(token), confined=True
        )
