"""Hours of usage, priced and shared out."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nova_tags.client import documents, exceptions, records
from nova_tags.model import errors, meters

_PRICE = re.compile(r'(\d{1,15}(\.\d*)?|\.\d+)(e-\d+)?', re.A | re.I)


class Rates(NamedTuple):
    # The price of one unit of each meter. One that is left out is free.
    prices: Mapping[str, float]
    currency: str = ''

    def cost(self, hours: records.Hours) -> float:
        return sum(hours.amounts[name] * price for name, price in self.prices.items())


class Line(NamedTuple):
    hours: records.Hours
    cost: float | None
    # From 0 to 1: of the cost or, with no rates, of meters.UNPRICED_SHARE.
    share: float


def rates(content: bytes) -> Rates:
    given = documents.mapping(content)
    currency = str(given.pop('currency', None) or '')
    names = ', '.join(meters.METERS)
    if not given:
        raise exceptions.InvalidInput(f'The file has no price. Use: {names}')
    for name, price in given.items():
        if name not in meters.METERS:
            raise exceptions.InvalidInput(
                f'{errors.quoted(name)} has no meaning in rates. Use: {names}, currency'
            )
        if not _PRICE.fullmatch(str(price)):
            raise exceptions.InvalidInput(
                f'The price of {name} must be a number such as 0.02, '
                f'not {errors.quoted(str(price or ""))}.'
            )
    return Rates({name: float(price) for name, price in given.items()}, currency)


def bill(usage: Iterable[records.Hours], priced_by: Rates | None = None) -> list[Line]:
    """Return a line for each row, the largest first and the untagged rest last."""
    rates = priced_by or Rates({meters.UNPRICED_SHARE.name: 1})
    costs = [(hours, rates.cost(hours)) for hours in usage]
    total = sum(cost for _, cost in costs)
    lines = [
        Line(hours, cost if priced_by else None, cost / total if total else 0.0)
        for hours, cost in costs
    ]
    return sorted(lines, key=lambda line: (line.hours.value is None, -line.share))
