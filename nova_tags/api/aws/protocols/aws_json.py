"""The Tagging API's protocol: the action in a header, and JSON both ways."""

import json
from collections.abc import Mapping
from typing import Any

import webob
from botocore import model

from nova_tags.api.aws import faults
from nova_tags.api.aws.message import Message
from nova_tags.api.aws.protocols import base
from nova_tags.model import errors

CONTENT_TYPE = 'application/x-amz-json-1.1'

_TYPES = {
    'boolean': bool,
    'integer': int,
    'list': list,
    'map': dict,
    'string': str,
    'structure': dict,
}
# Any other is InvalidParameterException.
_CODES = {
    'AuthFailure': 'UnrecognizedClientException',
    'IncompleteSignature': 'IncompleteSignatureException',
    'InternalError': 'InternalServiceException',
    'InvalidAction': 'UnknownOperationException',
    'MalformedQueryString': 'SerializationException',
    'MissingAction': 'UnknownOperationException',
    'MissingAuthenticationToken': 'MissingAuthenticationTokenException',
    'RequestEntityTooLarge': 'RequestEntityTooLargeException',
    'RequestExpired': 'InvalidSignatureException',
    'RequestLimitExceeded': 'ThrottledException',
    'UnauthorizedOperation': 'AccessDeniedException',
    'Unavailable': 'InternalServiceException',
}


class AwsJson(base.Protocol):
    @staticmethod
    def claims(request: webob.Request) -> bool:
        return 'X-Amz-Target' in request.headers or request.content_type == CONTENT_TYPE

    def action_name(self, message: Message) -> str:
        if (target := message.headers.get('x-amz-target')) is None:
            raise faults.Fault(
                'IncompleteSignature',
                'The header X-Amz-Target names the action, so Signature Version 4 must '
                'cover it',
            )
        return target.removeprefix(f'{self.service.metadata["targetPrefix"]}.')

    def arguments(
        self, operation: model.OperationModel, message: Message
    ) -> dict[str, Any]:
        return parse(operation.input_shape, message.body)

    def answer(
        self, operation: model.OperationModel, result: Mapping[str, Any]
    ) -> webob.Response:
        return _json(result)

    def refusal(self, fault: faults.Fault) -> webob.Response:
        code = _CODES.get(fault.code, 'InvalidParameterException')
        # A 401 would make some clients look for a WWW-Authenticate.
        status = 400 if fault.status in (401, 403) else fault.status
        return _json({'__type': code, 'Message': str(fault)}, status)


def _json(body: Mapping[str, Any], status: int = 200) -> webob.Response:
    return webob.Response(json.dumps(body).encode(), status, content_type=CONTENT_TYPE)


def parse(shape: model.Shape, body: bytes) -> Any:
    try:
        document = json.loads(body or b'{}')
    except (ValueError, RecursionError):
        raise faults.Fault(
            'MalformedQueryString', 'The body is not valid JSON'
        ) from None
    return _checked(shape, document, 'The body')


def _checked(shape: Any, value: Any, name: str) -> Any:
    """botocore's own validator ignores maxima, and takes true for a number."""
    kind: Any = type(value)
    if kind != _TYPES[shape.type_name]:
        raise errors.InvalidInput(f'{name} must be of type {shape.type_name}')
    is_number = kind in (int, bool)
    size, what = (value, name) if is_number else (len(value), f'The length of {name}')
    if size < (least := shape.metadata.get('min', size)):
        raise errors.InvalidInput(f'{what} must be at least {least}')
    if size > (most := shape.metadata.get('max', size)):
        raise errors.InvalidInput(f'{what} must be at most {most}')
    if shape.type_name == 'list':
        return [
            _checked(shape.member, element, f'an item of {name}') for element in value
        ]
    if shape.type_name == 'map':
        return {
            _checked(shape.key, key, f'a key in {name}'): _checked(
                shape.value, member, f'a value in {name}'
            )
            for key, member in value.items()
        }
    if shape.type_name != 'structure':
        return value
    given = {key: member for key, member in value.items() if member is not None}
    if unknown := given.keys() - shape.members.keys():
        raise errors.InvalidInput(
            f'The parameter {errors.quoted(min(unknown))} is not recognized'
        )
    if missing := set(shape.required_members) - given.keys():
        raise errors.InvalidInput(f'The parameter {min(missing)} is required')
    return {
        key: _checked(shape.members[key], member, key) for key, member in given.items()
    }
