"""The handlers for closed bills."""

from decimal import Decimal
from typing import Any

import webob

from nova_tags.api.native import finance_files, focus, usage, wire
from nova_tags.model import errors, money, times
from nova_tags.model.bills import Bill
from nova_tags.model.ledger import Span
from nova_tags.model.statements import Grouping
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

_SCHEMA = wire.object_schema(
    ['bill'],
    bill=wire.object_schema(
        ['start', 'end'],
        start=wire.TEXT,
        end=wire.TEXT,
        restate=wire.BOOLEAN,
        accept_gaps=wire.BOOLEAN,
        dry_run=wire.BOOLEAN,
    ),
)


def close(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    given = wire.body(request, _SCHEMA)['bill']
    is_dry_run = given.get('dry_run', False)
    bill, total = service.bills.close(
        caller,
        Span(times.parse(given['start'], 'start'), times.parse(given['end'], 'end')),
        restate=given.get('restate', False),
        accept_gaps=given.get('accept_gaps', False),
        dry_run=is_dry_run,
    )
    if is_dry_run:
        return wire.answer({'bill': _summary(bill, total) | {'id': None}})
    return wire.answer({'bill': _summary(bill, total)}, 201)


def index(service: Service, request: webob.Request, caller: Caller) -> webob.Response:
    caller = wire.scoped(service, caller, wire.known_query(request, ['all_tenants']))
    found = service.bills.list_with_totals(caller)
    return wire.answer({'bills': [_summary(bill, total) for bill, total in found]})


def show(
    service: Service, request: webob.Request, caller: Caller, bill_id: str
) -> webob.Response:
    parameters = wire.known_query(request, ['key', 'all_tenants'])
    caller = wire.scoped(service, caller, parameters)
    bill, statement = service.bills.statement(
        caller, bill_id, _key(request), Grouping.PROJECT
    )
    view = _view(bill) | {'rates': bill.rates, 'key': statement.key}
    return wire.answer({'bill': view | usage.statement_view(statement, caller)})


def download(
    service: Service, request: webob.Request, caller: Caller, bill_id: str
) -> webob.Response:
    parameters = wire.known_query(request, ['key', 'by', 'all_tenants'])
    caller = wire.scoped(service, caller, parameters)
    grouping = usage.grouping_of(request)
    _, statement = service.bills.statement(caller, bill_id, _key(request), grouping)
    return finance_files.statement_file('bill', statement, grouping)


def download_focus(
    service: Service, request: webob.Request, caller: Caller, bill_id: str
) -> webob.Response:
    caller = wire.scoped(service, caller, wire.known_query(request, ['all_tenants']))
    bill, accounts = service.bills.get(caller, bill_id)
    _, same_accounts = service.bills.get(caller, bill_id)
    name = finance_files.file_name('focus', bill.span)
    # The format's validator takes no other characters.
    return finance_files.csv_answer(
        name, focus.COLUMNS, focus.rows(bill, accounts, same_accounts), 'ascii'
    )


def _key(request: webob.Request) -> str | None:
    if len(request.GET.getall('key')) > 1:
        raise errors.InvalidInput('Give one key, by whose values to split the bill')
    return request.GET.get('key')


def _summary(bill: Bill, total: Decimal) -> dict[str, Any]:
    return _view(bill) | {'total': money.text(total)}


def _view(bill: Bill) -> dict[str, Any]:
    return {
        'id': bill.id,
        'start': times.text(bill.span.start),
        'end': times.text(bill.span.end),
        'closed_at': times.text(bill.closed_at),
        'restate': bill.is_restated,
        'currency': bill.currency,
        'gaps': bill.gaps,
    }
