"""Reading requests and writing answers in the compute API's manner."""

import collections
import datetime
import json
from collections.abc import Callable
from typing import Any
from urllib import parse

import jsonschema
import webob
from oslo_utils import strutils

from nova_tags.model import errors, filters, paging, resource_types, rules, times
from nova_tags.model.records import ResourceKey
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, sorting

Query = list[tuple[str, str]]

IDENTITY = {'resource_type': 'resource-type', 'resource_id': 'resource-id'}
PAGING = ['limit', 'marker']
SORTED_PAGE = ['name_contains', 'sort', 'offset', 'limit']
TEXT = {'type': 'string'}
BOOLEAN = {'type': 'boolean'}
# The parameters for which several values have no meaning.
_SINGLE_VALUED = {
    *PAGING,
    'all_tenants',
    'by',
    'end',
    'restate',
    'since',
    'start',
    'until',
}


def answer(body: Any, status: int = 200) -> webob.Response:
    return webob.Response(status=status, json_body=body)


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
    return [filters.Filter(*pair) for pair in values.items()]


def known_query(
    request: webob.Request, known: list[str], also: Callable[[str], bool] | None = None
) -> Query:
    parameters = query(request)
    for name, _ in parameters:
        if name not in known and not (also and also(name)):
            raise errors.InvalidInput(
                f'Unknown parameter {errors.quoted(name)}. Use: {", ".join(known)}'
            )
        if name in _SINGLE_VALUED and len(set(request.GET.getall(name))) > 1:
            raise errors.InvalidInput(f'{name} is given twice, with different values')
    return parameters


def filters_from(request: webob.Request, names: dict[str, str]) -> list[filters.Filter]:
    return [
        filters.Filter(name, request.GET.getall(parameter))
        for parameter, name in names.items()
        if parameter in request.GET
    ]


def identity(request: webob.Request) -> list[filters.Filter]:
    # A mistyped type must not pass for one that has nothing to report.
    for type_name in request.GET.getall('resource_type'):
        resource_types.get(type_name)
    return filters_from(request, IDENTITY)


def flag(parameters: Query, name: str) -> bool:
    # As in Nova, the bare name means yes.
    text = dict(parameters).get(name, 'no') or 'yes'
    try:
        return strutils.bool_from_string(text, strict=True)
    except ValueError:
        raise errors.InvalidInput(
            f'{name} must be true or false, not {errors.quoted(text)}'
        ) from None


def scoped(service: Service, caller: Caller, parameters: Query) -> Caller:
    """Return the caller with the scope that the query asks for, or raise."""
    if flag(parameters, 'all_tenants'):
        return service.access.for_all_projects(caller)
    return caller


def scoped_to_project(service: Service, caller: Caller, parameters: Query) -> Caller:
    """The same, for a request that also takes ``project_id``."""
    caller = scoped(service, caller, parameters)
    if project_id := dict(parameters).get('project_id'):
        return service.access.for_project(caller, project_id)
    return caller


def time(parameters: Query, name: str) -> datetime.datetime | None:
    text = dict(parameters).get(name)
    return None if text is None else times.parse(text, name)


def options(header: str) -> set[rules.Option]:
    try:
        return set(map(rules.Option, header.replace(',', ' ').split()))
    except ValueError:
        raise errors.InvalidInput(
            f'Unknown option in {errors.quoted(header)}. Use: {", ".join(rules.Option)}'
        ) from None


def whole_number(request: webob.Request, name: str) -> int:
    text = request.GET.get(name, '0')
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise errors.InvalidInput(
            f'{name} must be a whole number, not {errors.quoted(text)}'
        )
    return int(text)


def limit(request: webob.Request) -> int:
    # As in Nova, 0 asks for the largest page.
    asked = whole_number(request, 'limit') or paging.MAX_PAGE_SIZE
    return min(asked, paging.MAX_PAGE_SIZE)


def sorted_page(request: webob.Request) -> sorting.SortedPage:
    sort = request.GET.get('sort', 'name')
    if sort not in sorting.SORTS:
        raise errors.InvalidInput(f'sort must be one of: {", ".join(sorting.SORTS)}')
    name_part = request.GET.get('name_contains', '')
    return sorting.SortedPage(
        name_part, sort, whole_number(request, 'offset'), limit(request)
    )


def page(
    request: webob.Request, collection: str, rows: list[Any], marker: str | None
) -> webob.Response:
    links = []
    if marker:
        kept = [
            (name, value) for name, value in request.GET.items() if name != 'marker'
        ]
        href = url_with(request.path_url, [*kept, ('marker', marker)])
        links.append({'rel': 'next', 'href': href})
    return answer({collection: rows, f'{collection}_links': links})


def resource_fields(
    resource_key: ResourceKey, with_project: bool = True
) -> dict[str, str]:
    """Return the fields by which a row names its resource."""
    fields = {**resource_key._asdict(), 'ec2_id': resource_types.ec2_id(resource_key)}
    if not with_project:
        del fields['project_id']
    return fields


def object_schema(required: list[str], **properties: Any) -> dict[str, Any]:
    return {
        'type': 'object',
        'properties': properties,
        'required': required,
        'additionalProperties': False,
    }


def url_with(url: str, parameters: Query) -> str:
    return f'{url}{"&" if "?" in url else "?"}{parse.urlencode(parameters)}'
