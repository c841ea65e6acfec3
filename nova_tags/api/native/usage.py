"""The handlers for usage and rates."""

from typing import Any

import webob

from nova_tags.api.native import finance_files, wire
from nova_tags.model import errors, meters, money, statements, times
from nova_tags.model.statements import Grouping, Line, Statement
from nova_tags.providers.caller import Caller
from nova_tags.service import Service, usage

# The model checks the rates themselves, and says more than a schema could.
_RATES_SCHEMA = wire.object_schema(['rates'], rates={'type': 'object'})
_PARAMETERS = ['key', 'start', 'end', 'restate', 'all_tenants']


def show_rates(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    return wire.answer({'rates': service.usage.rates(caller)})


def put_rates(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    given = wire.body(request, _RATES_SCHEMA)['rates']
    return wire.answer({'rates': service.usage.set_rates(caller, given)})


def show(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, _PARAMETERS)
    caller = wire.scoped(service, caller, parameters)
    statement = _report(service, request, caller, Grouping.PROJECT)
    view = statement_view(statement, caller)
    return wire.answer(
        {'usage': view.pop('lines'), **view, 'warnings': statement.warnings}
    )


def by_day(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(request, ['start', 'end', 'all_tenants'])
    span = usage.span_of(wire.time(parameters, 'start'), wire.time(parameters, 'end'))
    statement = service.usage.by_day(wire.scoped(service, caller, parameters), span)
    view = statement_view(statement, caller.in_own_project())
    return wire.answer(
        {'usage': view.pop('lines'), **view, 'warnings': statement.warnings}
    )


def by_resource(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    """The dearest resources of one value or, if none is given, of the untagged rest."""
    parameters = wire.known_query(request, [*_PARAMETERS, 'value', 'limit'])
    statement = _report(
        service, request, wire.scoped(service, caller, parameters), Grouping.RESOURCE
    )
    lines = [line for line in statement.lines if line.value == request.GET.get('value')]
    lines.sort(key=lambda line: (-line.unrounded_cost, -sum(line.quantities.values())))
    rows = [
        _line_view(line, statement.currency is not None)
        | line.subject._asdict()
        | {'project_id': line.project_id, 'project_name': line.project_name}
        for line in lines[: wire.limit(request)]
    ]
    return wire.answer(
        {'resources': rows, 'count': len(lines), 'currency': statement.currency}
    )


def download(
    service: Service, request: webob.Request, caller: Caller
) -> webob.Response:
    parameters = wire.known_query(request, [*_PARAMETERS, 'by'])
    caller = wire.scoped(service, caller, parameters)
    grouping = grouping_of(request)
    statement = _report(service, request, caller, grouping)
    return finance_files.statement_file('usage', statement, grouping)


def grouping_of(request: webob.Request) -> Grouping:
    given = request.GET.get('by', Grouping.PROJECT)
    if given not in list(Grouping):
        raise errors.InvalidInput(
            f'by must be one of {", ".join(Grouping)}, not {errors.quoted(given)}'
        )
    return Grouping(given)


def statement_view(statement: Statement, caller: Caller) -> dict[str, Any]:
    lines, is_priced = list(statement.lines), statement.currency is not None
    view: dict[str, Any] = {
        'start': times.text(statement.span.start),
        'end': times.text(statement.span.end),
        'lines': [_line_view(line, is_priced) for line in lines],
    }
    if is_priced:
        view |= {
            'currency': statement.currency,
            'total': money.text(statements.total(lines)),
        }
    if caller.scope.is_all_projects:
        for row, line in zip(view['lines'], lines, strict=True):
            row |= {'project_id': line.project_id, 'project_name': line.project_name}
        totals = statements.across_projects(lines)
        view['totals'] = [_line_view(line, is_priced) for line in totals]
    return view


def _report(
    service: Service, request: webob.Request, caller: Caller, grouping: Grouping
) -> Statement:
    if len(request.GET.getall('key')) != 1:
        raise errors.InvalidInput('Give one key, by whose values to split the hours')
    parameters, given_rates = wire.query(request), None
    if request.method == 'POST':
        given_rates = wire.body(request, _RATES_SCHEMA)['rates']
    return service.usage.report(
        caller,
        request.GET['key'],
        usage.span_of(wire.time(parameters, 'start'), wire.time(parameters, 'end')),
        wire.flag(parameters, 'restate'),
        grouping,
        given_rates,
    )


def _line_view(line: Line, is_priced: bool) -> dict[str, Any]:
    view: dict[str, Any] = {'value': line.value}
    view |= {name: float(line.quantities.get(name, 0)) for name in meters.METERS}
    if is_priced:
        view['cost'] = money.text(line.cost)
        view['unrounded_cost'] = money.text(line.unrounded_cost)
    return view
