"""Records flavors' sizes before Nova deletes one, as resized servers' pasts need it."""

from wsgiref.types import WSGIApplication

import webob
from oslo_log import log

from nova_tags.model import errors
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

LOG = log.getLogger(__name__)


def delete(
    service: Service, request: webob.Request, caller: Caller, nova: WSGIApplication
) -> webob.Response:
    try:
        service.metering.record_flavors()
    except errors.Unavailable as error:
        LOG.warning("The flavors' sizes were not recorded: %s", error)
    return request.get_response(nova)
