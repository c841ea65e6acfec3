"""Errors and warnings in the form that Nova's and Cinder's APIs share."""

import json

import webob

from nova_tags.model import errors

_MAX_WARNINGS = 5
_FAULT_NAMES = {
    400: 'badRequest',
    403: 'forbidden',
    404: 'itemNotFound',
    405: 'badMethod',
    409: 'conflictingRequest',
    429: 'overLimit',
    500: 'computeFault',
    503: 'serviceUnavailable',
}
_STATUSES = {
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Throttled: 429,
    errors.PartlyDone: 500,
    errors.Unavailable: 503,
}


def fault(status: int, reason: str, message: str) -> webob.Response:
    details = {'code': status, 'message': message, 'reason': reason}
    return webob.Response(status=status, json_body={_FAULT_NAMES[status]: details})


def refusal(error: errors.TagError) -> webob.Response:
    status = next(
        (code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400
    )
    response = fault(status, error.reason, str(error))
    if status in (429, 503):
        response.retry_after = 1
    return response


def add_warnings(response: webob.Response, warnings: list[str]) -> None:
    for warning in warnings[:_MAX_WARNINGS]:
        response.headers.add('Warning', f'199 - {json.dumps(warning)}')
