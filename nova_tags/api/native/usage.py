"""The handler for usage."""

from typing import Any

import webob

from nova_tags.api.native import wire
from nova_tags.model import errors, times
from nova_tags.providers.caller import Caller
from nova_tags.service import Service


def show(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    parameters = wire.known_query(
        request, ['key', 'start', 'end', 'restate', 'all_tenants']
    )
    if len(request.GET.getall('key')) != 1:
        raise errors.InvalidInput('Give one key, by whose values to split the hours')
    caller = wire.scoped(service, caller, parameters)
    report = service.usage.report(
        caller,
        request.GET['key'],
        wire.time(parameters, 'start'),
        wire.time(parameters, 'end'),
        wire.flag(parameters, 'restate'),
    )
    rows = []
    for project_id, value in sorted(report.totals, key=_untagged_last):
        row: dict[str, Any] = {'value': value}
        row |= report.totals[project_id, value].amounts
        if caller.scope.is_all_projects:
            row['project_id'] = project_id
        rows.append(row)
    period = {'start': times.text(report.start), 'end': times.text(report.end)}
    return wire.answer({'usage': rows, **period, 'warnings': report.warnings})


def _untagged_last(row: tuple[str, str | None]) -> tuple[str, bool, str]:
    project_id, value = row
    return project_id, value is None, value or ''
