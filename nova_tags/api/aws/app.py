"""The steps of an EC2 request: read, authenticate, authorise, act, answer."""

import contextlib
import datetime
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIEnvironment

import webob
from keystoneauth1.identity import access
from oslo_context import context as oslo_context
from oslo_log import log

from nova_tags import conf as options
from nova_tags import policy
from nova_tags.api.aws import faults, refusals
from nova_tags.api.aws.auth import signature
from nova_tags.api.aws.ec2 import instances, places, storage, tags
from nova_tags.api.aws.ec2.arguments import Arguments, Result
from nova_tags.api.aws.protocols import document, model, query
from nova_tags.backends import keystone
from nova_tags.backends import nova as host
from nova_tags.model import errors
from nova_tags.resources.caller import Caller
from nova_tags.service import tags as service

LOG = log.getLogger(__name__)

FIRST_VERSION = '2006-06-26'


class Action(NamedTuple):
    run: Callable[[Caller, Arguments], Result]
    rule: str = policy.READ


ACTIONS = {
    'CreateTags': Action(tags.create_tags, policy.WRITE),
    'DeleteTags': Action(tags.delete_tags, policy.WRITE),
    'DescribeAvailabilityZones': Action(places.describe_availability_zones),
    'DescribeImages': Action(storage.describe_images),
    'DescribeInstances': Action(instances.describe_instances),
    'DescribeRegions': Action(places.describe_regions),
    'DescribeSnapshots': Action(storage.describe_snapshots),
    'DescribeTags': Action(tags.describe_tags),
    'DescribeVolumes': Action(storage.describe_volumes),
}


class _Exchange:
    """What is known of a request so far, for the log."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.request_id = oslo_context.generate_request_id()
        self.action = self.project_id = '-'


class Endpoint:
    def __init__(self) -> None:
        self._service = service.get()
        self._keystone = keystone.Keystone(self._service.conf, self._service.http)

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        exchange = _Exchange()
        # Or this thread's log lines would bear the previous request's user.
        host.RequestContext(request_id=exchange.request_id, is_admin=False)
        try:
            status, body = 200, self._answer(webob.Request(environ), exchange)
        except Exception as error:
            fault = _as_fault(error)
            status = fault.status
            body = document.error(fault.code, str(fault), exchange.request_id)
        LOG.info(
            'EC2 action=%s project=%s status=%d time=%.3f request_id=%s',
            exchange.action,
            exchange.project_id,
            status,
            time.monotonic() - exchange.started,
            exchange.request_id,
        )
        response = webob.Response(
            body, status, content_type='text/xml', charset='UTF-8'
        )
        response.headers['x-amzn-RequestId'] = exchange.request_id
        if status == 405:
            response.allow = ['GET', 'POST']
        return response(environ, start_response)

    def _answer(self, request: webob.Request, exchange: _Exchange) -> bytes:
        if request.method not in ('GET', 'POST'):
            raise faults.Fault('InvalidHttpRequest', 'The method must be GET or POST')
        signed = signature.read(request, self._body(request))
        parameters = dict(signed.parameters)
        name = parameters.pop('Action', '')
        if name in ACTIONS:
            exchange.action = name
        caller = self._authenticate(signed, exchange.request_id)
        exchange.project_id = caller.project_id

        action = _action(name)
        version = _version(parameters.pop('Version', model.ec2().api_version))
        operation = model.ec2().operation_model(name)
        arguments = query.arguments(operation.input_shape, parameters)
        self._service.authorize(caller, action.rule)
        if arguments.get('DryRun'):
            raise faults.Fault(
                'DryRunOperation',
                'Request would have succeeded, but DryRun flag is set.',
            )
        result = action.run(caller, arguments)
        return document.answer(operation, version, exchange.request_id, result)

    def _body(self, request: webob.Request) -> bytes:
        limit = self._service.conf[options.GROUP].max_ec2_request_size
        if (request.content_length or 0) <= limit:
            try:
                body = request.body_file.read(limit + 1)
            except OSError:
                raise faults.Fault(
                    'MalformedQueryString', 'The body is cut short'
                ) from None
            if len(body) <= limit:
                return body
        raise faults.Fault(
            'RequestEntityTooLarge', f'A request body can have at most {limit} bytes'
        )

    def _authenticate(self, signed: signature.SignedRequest, request_id: str) -> Caller:
        token = self._keystone.authenticate(signed.credentials, request_id)
        context = host.RequestContext(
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


def _action(name: str) -> Action:
    if not name:
        raise faults.Fault('MissingAction', 'The request must contain an Action')
    if name not in ACTIONS:
        raise faults.Fault(
            'InvalidAction',
            f'The action {errors.quoted(name)} is not valid for this web service. '
            f'It offers: {", ".join(ACTIONS)}',
        )
    return ACTIONS[name]


def _version(text: str) -> str:
    with contextlib.suppress(ValueError):
        is_date = datetime.date.fromisoformat(text).isoformat() == text
        if is_date and FIRST_VERSION <= text <= model.ec2().api_version:
            return text
    raise faults.Fault('NoSuchVersion', f'There is no version {errors.quoted(text)}')


def _as_fault(error: Exception) -> faults.Fault:
    if isinstance(error, faults.Fault):
        return error
    if isinstance(error, errors.TagError):
        return refusals.as_fault(error)
    LOG.error('An EC2 request failed', exc_info=error)
    return faults.Fault('InternalError', 'An internal error has occurred')


def app_factory(global_conf: Any, **local_conf: str) -> Endpoint:
    return Endpoint()
