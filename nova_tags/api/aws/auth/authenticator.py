"""From a request to its caller, and the part of it that the caller signed."""

import webob
from oslo_log import log

from nova_tags import conf as options
from nova_tags.api.aws import faults
from nova_tags.api.aws.auth import address, signature
from nova_tags.api.aws.message import Message
from nova_tags.model import errors
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

LOG = log.getLogger(__name__)


def authenticate(
    service: Service, request: webob.Request, request_id: str
) -> tuple[Caller, Message]:
    address.restore(request, service.conf)
    limit = service.conf[options.GROUP].max_ec2_request_size
    signed = signature.read(request, _body(request, limit))
    try:
        caller = service.authentication.from_signature(signed.credentials, request_id)
    except errors.BadSignature:
        LOG.info(
            'Keystone refused a key or a signature, checked for host %s and path %s',
            *(errors.quoted(signed.credentials[name]) for name in ('host', 'path')),
        )
        raise
    return caller, signed.message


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
