"""Reading requests and writing answers in the compute API's manner."""

import collections
import json
from typing import Any
from urllib import parse

import jsonschema
import webob
from oslo_utils import strutils

from nova_tags.model import errors, filters

Query = list[tuple[str, str]]

_FAULT_NAMES = {
    400: 'badRequest',
    403: 'forbidden',
    404: 'itemNotFound',
    405: 'badMethod',
    409: 'conflictingRequest',
    500: 'computeFault',
    503: 'serviceUnavailable',
}
_STATUSES = {
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.PartlyDone: 500,
    errors.Unavailable: 503,
}


def answer(body: Any, status: int = 200) -> webob.Response:
    return webob.Response(status=status, json_body=body)


def fault(status: int, reason: str, message: str) -> webob.Response:
    details = {'code': status, 'message': message, 'reason': reason}
    return answer({_FAULT_NAMES[status]: details}, status)


def refusal(error: errors.TagError) -> webob.Response:
    status = next((s for kind, s in _STATUSES.items() if isinstance(error, kind)), 400)
    response = fault(status, error.reason, str(error))
    if status == 503:
        response.retry_after = 1
    return response


def query(request: webob.Request) -> Query:
    try:
        return list(request.GET.items())
    except UnicodeError:
        raise errors.InvalidInput('The query string is not valid UTF-8') from None


def body(request: webob.Request, schema: dict[str, Any]) -> Any:
    try:
        document = json.loads(request.body)
    except (ValueError, RecursionError):
        raise errors.InvalidInput('The request body is not valid JSON') from None
    validate(document, schema)
    return document


def validate(document: Any, schema: dict[str, Any]) -> None:
    problems = jsonschema.Draft202012Validator(schema).iter_errors(document)
    if problem := next(problems, None):
        field = '/'.join(map(str, problem.absolute_path)) or 'body'
        raise errors.InvalidInput(
            f'Invalid input for {errors.quoted(field)}: {problem.message[-300:]}'
        )


def selectors(parameters: Query) -> list[filters.Filter]:
    """A name that is repeated makes one filter, whose values are alternatives."""
    values = collections.defaultdict(list)
    for name, value in parameters:
        if filters.is_selector(name):
            values[name].append(value)
    return [filters.Filter(*each) for each in values.items()]


def wants_all_projects(parameters: Query) -> bool:
    # As in Nova, the bare name means yes.
    text = dict(parameters).get('all_tenants', 'no') or 'yes'
    try:
        return strutils.bool_from_string(text, strict=True)
    except ValueError:
        raise errors.InvalidInput(
            f'all_tenants must be true or false, not {errors.quoted(text)}'
        ) from None


def url_with(url: str, parameters: Query) -> str:
    return f'{url}{"&" if "?" in url else "?"}{parse.urlencode(parameters)}'
