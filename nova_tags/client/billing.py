"""Hours of usage, priced and shared out."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nova_tags.client import documents, records
from nova_tags.model import errors

MEASURES = ('instance_hours', 'vcpu_hours', 'ram_gb_hours', 'disk_gb_hours')
_PRICE = re.compile(r'(\d{1,15}(\.\d*)?|\.\d+)(e-\d+)?', re.A | re.I)


class Rates(NamedTuple):
    # The price of one of each measure. One that is left out is free.
    prices: Mapping[str, float]
    currency: str = ''

    def cost(self, hours: records.Hours) -> float:
        return sum(getattr(hours, name) * price for name, price in self.prices.items())


class Line(NamedTuple):
    hours: records.Hours
    cost: float | None
    # From 0 to 1: of the cost or, with no rates, of the vCPU hours.
    share: float


def rates(content: bytes) -> Rates:
    given = documents.mapping(content)
    currency = str(given.pop('currency', None) or '')
    if not given:
        raise errors.InvalidInput(f'The file has no price. Use: {", ".join(MEASURES)}')
    for name, price in given.items():
        if name not in MEASURES:
            raise errors.InvalidInput(
                f'{errors.quoted(name)} has no meaning in rates. '
                f'Use: {", ".join(MEASURES)}, currency'
            )
        if not _PRICE.fullmatch(str(price)):
            raise errors.InvalidInput(
                f'The price of {name} must be a number such as 0.02, '
                f'not {errors.quoted(str(price or ""))}.'
            )
    return Rates({name: float(price) for name, price in given.items()}, currency)


def bill(usage: Iterable[records.Hours], priced_by: Rates | None = None) -> list[Line]:
    """Return a line for each row, the largest first and the untagged rest last."""
    weighed = [
        (each, priced_by.cost(each) if priced_by else each.vcpu_hours) for each in usage
    ]
    total = sum(weight for _, weight in weighed)
    lines = [
        Line(each, weight if priced_by else None, weight / total if total else 0.0)
        for each, weight in weighed
    ]
    return sorted(lines, key=lambda line: (line.hours.value is None, -line.share))
