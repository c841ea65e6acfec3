"""The steps of an AWS request: read, authenticate, authorise, act, answer."""

import dataclasses
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import webob
from oslo_context import context as oslo_context
from oslo_log import log

from nova_tags import conf as options
from nova_tags import metrics
from nova_tags.api.aws import apis, faults, id_errors
from nova_tags.api.aws.action import Action, Arguments
from nova_tags.api.aws.auth import authenticator
from nova_tags.api.aws.protocols import model
from nova_tags.model import errors
from nova_tags.service import Service, wiring

LOG = log.getLogger(__name__)

METHODS = ('GET', 'POST')


class _Exchange:
    """What is known of a request so far."""

    def __init__(self, request: webob.Request) -> None:
        self.request = request
        self.started = time.monotonic()
        self.request_id = oslo_context.generate_request_id()
        self.api = next(api for api in apis.APIS if api.protocol.claims(request))
        self.protocol = self.api.protocol(model.load(self.api.name), self.request_id)
        self.action = self.project_id = '-'


class Endpoint:
    def __init__(self, service: Service) -> None:
        self._service = service

    def __call__(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        exchange = _Exchange(webob.Request(environ))
        self._service.authentication.start_anonymous_request(exchange.request_id)
        try:
            with self._service.throttle.track_request():
                response, outcome = self._answer(exchange), metrics.OK
        except Exception as error:
            fault = _as_fault(error)
            response, outcome = exchange.protocol.refusal(fault), fault.code
        action = exchange.action if exchange.action in exchange.api.actions else '-'
        metrics.request(exchange.api.name, action, outcome, exchange.started)
        LOG.info(
            'EC2 action=%s project=%s status=%d time=%.3f request_id=%s',
            exchange.action,
            exchange.project_id,
            response.status_code,
            time.monotonic() - exchange.started,
            exchange.request_id,
        )
        response.headers['x-amzn-RequestId'] = exchange.request_id
        if response.status_code == 503:
            response.retry_after = 1
        if response.status_code == 405:
            response.allow = METHODS
        return response(environ, start_response)

    def _answer(self, exchange: _Exchange) -> webob.Response:
        request, protocol = exchange.request, exchange.protocol
        if request.method not in METHODS:
            raise faults.Fault('InvalidHttpRequest', 'The method must be GET or POST')
        caller, message = authenticator.authenticate(
            self._service, request, exchange.request_id
        )
        caller = dataclasses.replace(caller, via=exchange.api.name)
        exchange.project_id = caller.project_id
        name = protocol.action_name(message)
        # Also one that we lack, so that an operator sees what tools ask for.
        if re.fullmatch('[A-Za-z0-9]{1,64}', name):
            exchange.action = name

        action = _action(exchange.api, name)
        self._check_allowed(action)
        operation = protocol.service.operation_model(name)
        arguments = protocol.arguments(operation, message)
        _check_supported(action, arguments)
        self._service.access.require(caller, *action.rules)
        if arguments.get('DryRun'):
            if action.dry_run:
                action.dry_run(self._service, caller, arguments)
            raise faults.Fault(
                'DryRunOperation',
                'Request would have succeeded, but DryRun flag is set.',
            )
        with self._service.throttle.limit(caller.project_id):
            result = action.run(self._service, caller, arguments)
            return protocol.answer(operation, result)

    def _check_allowed(self, action: Action) -> None:
        allowed = self._service.conf[options.GROUP].allowed_actions
        if action.is_opt_in and action.name not in allowed:
            raise errors.Forbidden(
                f'{action.name} is off in this cloud. Its operator can list it in '
                f'[ec2_tags] allowed_actions.'
            )


def _action(api: apis.Api, name: str) -> Action:
    if not name:
        raise faults.Fault('MissingAction', 'The request must contain an Action')
    if name not in api.actions:
        raise faults.Fault(
            'InvalidAction',
            f'The action {errors.quoted(name)} is not valid for this web service. '
            f'It offers: {", ".join(api.actions)}',
        )
    return api.actions[name]


def _check_supported(action: Action, arguments: Arguments) -> None:
    if others := arguments.keys() - {'DryRun', *action.parameters}:
        raise faults.Fault(
            'UnsupportedOperation',
            f'{action.name} does not support the parameter {min(others)} here',
        )


def _as_fault(error: Exception) -> faults.Fault:
    if isinstance(error, faults.Fault):
        return error
    if isinstance(error, errors.NotFound):
        return faults.Fault(error.reason, id_errors.not_found(error))
    if isinstance(error, errors.TagError):
        return faults.Fault(error.reason, str(error))
    LOG.error('An EC2 request failed', exc_info=error)
    return faults.Fault('InternalError', 'An internal error has occurred')


def app_factory(global_conf: Any, **local_conf: str) -> Endpoint:
    return Endpoint(wiring.from_nova_conf())
