"""From a request to its caller, and the part of it that the caller signed."""

import webob
from oslo_log import log

from nova_tags import conf as options
from nova_tags.api.aws import faults
from nova_tags.api.aws.auth import address, signature
from nova_tags.api.aws.message import Message
from nova_tags.backends import keystone, nova
from nova_tags.model import errors
from nova_tags.resources.caller import Caller
from nova_tags.service import Service

LOG = log.getLogger(__name__)


def authenticate(
    service: Service, request: webob.Request, request_id: str
) -> tuple[Caller, Message]:
    address.restore(request, service.conf)
    limit = service.conf[options.GROUP].max_ec2_request_size
    signed = signature.read(request, _body(request, limit))
    budget = service.cloud.budget()
    try:
        token = keystone.authenticate(
            service.cloud, signed.credentials, request_id, budget
        )
    except errors.BadSignature:
        LOG.info(
            'Keystone refused a key or a signature, checked for host %s and path %s',
            *(errors.quoted(signed.credentials[name]) for name in ('host', 'path')),
        )
        raise
    if keystone.has_access_rules(token):
        raise errors.Forbidden(
            'This key was made under an application credential with access rules, '
            'which cannot be applied to AWS actions.'
        )
    context = nova.RequestContext(
        user_id=token.user_id,
        user_name=token.username,
        project_id=token.project_id,
        project_name=token.project_name,
        user_domain_id=token.user_domain_id,
        project_domain_id=token.project_domain_id,
        roles=token.role_names,
        is_admin_project=token.is_admin_project,
        request_id=request_id,
    )
    return service.caller(context, token, budget, confined=True), signed.message


def _body(request: webob.Request, limit: int) -> bytes:
    if (request.content_length or 0) <= limit:
        try:
            body = request.body_file.read(limit + 1)
        except OSError:
            raise faults.Fault(
                'MalformedQueryString', 'The body is cut short'
            ) from None
        if len(body) <= limit:
            return body
    raise errors.TooLarge(f'A request body can have at most {limit} bytes')
