"""The native API's requests for rates, closed bills and budgets."""

import datetime
from collections.abc import Mapping
from decimal import Decimal
from typing import IO, Any
from urllib import parse

from nova_tags.client import records
from nova_tags.client.transport import Query, Transport

_RATES = '/os-ec2-tag-rates'
_BILLS = '/os-ec2-tags/bills'
_BUDGETS = '/os-ec2-tag-budgets'

Fields = dict[str, Any]


class Costs:
    """``Client.costs`` gives one, with the client's scope."""

    def __init__(self, transport: Transport, scope: Query) -> None:
        self._transport = transport
        self._scope = scope

    def rates(self) -> Fields:
        """Return the cloud's rates, which are empty until an admin sets them."""
        return self._transport.request('GET', _RATES)['rates']

    def set_rates(self, rates: Mapping[str, Any]) -> Fields:
        return self._transport.request('PUT', _RATES, body={'rates': dict(rates)})[
            'rates'
        ]

    def close_bill(
        self,
        start: datetime.datetime,
        end: datetime.datetime,
        restate: bool = False,
        accept_gaps: bool = False,
        dry_run: bool = False,
    ) -> Fields:
        bill = {
            'start': start.isoformat(),
            'end': end.isoformat(),
            'restate': restate,
            'accept_gaps': accept_gaps,
            'dry_run': dry_run,
        }
        return self._transport.request('POST', _BILLS, body={'bill': bill})['bill']

    def bills(self) -> list[Fields]:
        return self._transport.request('GET', _BILLS, self._scope)['bills']

    def bill(self, bill_id: str, key: str | None = None) -> records.Usage:
        """Return a bill's lines. Its warnings are the gaps that it was closed with."""
        answer = self._transport.request(
            'GET', _path(_BILLS, bill_id), self._query(key=key)
        )
        return records.Usage.from_answer(answer['bill'], 'lines', 'gaps')

    def export_bill(
        self,
        file: IO[bytes],
        bill_id: str,
        key: str | None = None,
        by: str | None = None,
    ) -> str:
        """Write CSV, by 'value', 'project' or 'resource'. Return the file's name."""
        path = f'{_path(_BILLS, bill_id)}/csv'
        return self._transport.download('GET', path, self._query(key=key, by=by), file)

    def export_focus(self, file: IO[bytes], bill_id: str) -> str:
        path = f'{_path(_BILLS, bill_id)}/focus'
        return self._transport.download('GET', path, self._scope, file)

    def budgets(self) -> tuple[list[Fields], list[str]]:
        """Return the budgets with this month's spending, and warnings about that."""
        answer = self._transport.request('GET', _BUDGETS, self._scope)
        return answer['budgets'], answer['warnings']

    def set_budget(
        self, name: str, match: Mapping[str, str], amount: Decimal | str
    ) -> tuple[Fields, list[str]]:
        body = {'budget': {'match': dict(match), 'amount': str(amount)}}
        answer = self._transport.request('PUT', _path(_BUDGETS, name), body=body)
        return answer['budget'], answer['warnings']

    def delete_budget(self, name: str) -> None:
        self._transport.request('DELETE', _path(_BUDGETS, name))

    def _query(self, **given: str | None) -> Query:
        pairs = [(name, value) for name, value in given.items() if value is not None]
        return [*pairs, *self._scope]


def _path(collection: str, name: str) -> str:
    return f'{collection}/{parse.quote(name, safe="", errors="surrogateescape")}'
