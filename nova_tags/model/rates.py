"""The prices of meters, and what they make a resource's hours cost."""

import datetime
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from nova_tags.model import errors, meters, money, rules
from nova_tags.model.meters import Size

_CURRENCY, _STOPPED_FACTOR = 'currency', 'stopped_factor'
_MICROSECOND = datetime.timedelta(microseconds=1)
_MICROSECONDS_PER_HOUR = 3_600_000_000
_FINEST_QUANTITY = Decimal('1e-15')


class Item(NamedTuple):
    """What one meter has measured, and its cost before rounding."""

    meter: str
    quantity: Decimal
    unit_price: Decimal
    cost: Decimal


class Rates(NamedTuple):
    # The price of one unit of each meter. One that is left out is free.
    prices: Mapping[str, Decimal]
    # By the name of a meter's price list, and then by variant.
    price_lists: Mapping[str, Mapping[str, Decimal]]
    stopped_factor: Decimal = Decimal(1)
    currency: str = ''

    def items(
        self, type_name: str, size: Size, duration: datetime.timedelta
    ) -> list[Item]:
        of_type = meters.of_type(type_name)
        prices = self._prices_of_variant(of_type, size.variant) or self.prices
        factor = self.stopped_factor if size.is_stopped else 1
        microseconds = Decimal(duration // _MICROSECOND)
        items = []
        for meter in of_type:
            price = prices.get(meter.name, money.ZERO) * factor
            # The division comes last, since only it can be inexact.
            used = microseconds * meter.hourly_amount(size)
            quantity = money.rounded(used / _MICROSECONDS_PER_HOUR, _FINEST_QUANTITY)
            cost = money.rounded(used * price / _MICROSECONDS_PER_HOUR, money.FINEST)
            items.append(Item(meter.name, quantity, price, cost))
        return items

    def _prices_of_variant(
        self, of_type: list[meters.Meter], variant: str | None
    ) -> dict[str, Decimal]:
        for meter in of_type:
            listed = self.price_lists.get(meter.price_list or '', {})
            if variant and variant in listed:
                return {meter.name: listed[variant]}
        return {}


FREE = Rates({}, {})


def parse(document: Any) -> Rates:
    if not isinstance(document, dict):
        raise errors.InvalidInput('The rates must hold fields, as "name: value".')
    list_names = [
        meter.price_list for meter in meters.METERS.values() if meter.price_list
    ]
    priced = [*meters.METERS, *list_names]
    for name in document:
        if name not in (known := [*priced, _STOPPED_FACTOR, _CURRENCY]):
            raise errors.InvalidInput(
                f'{errors.quoted(name)} has no meaning in rates. '
                f'Use: {", ".join(known)}'
            )
    prices = {
        name: money.parse(document[name], f'The price of {name}', '0.02')
        for name in meters.METERS
        if name in document
    }
    price_lists = {name: _price_list(name, document.get(name)) for name in list_names}
    if not (prices or any(price_lists.values())):
        raise errors.InvalidInput(f'The rates have no price. Use: {", ".join(priced)}')
    factor = money.parse(document.get(_STOPPED_FACTOR, 1), _STOPPED_FACTOR, '0.25')
    if factor > 1:
        raise errors.InvalidInput(f'{_STOPPED_FACTOR} is a share, from 0 to 1.')
    return Rates(prices, price_lists, factor, str(document.get(_CURRENCY) or ''))


def for_cloud(document: Any) -> dict[str, Any]:
    """Validate rates that bills are closed with. FOCUS needs a currency's code."""
    currency = parse(document).currency.strip()
    if not currency:
        return document
    if not re.fullmatch('[A-Za-z]{3}', currency):
        raise errors.InvalidInput(
            f'The currency must be a code of three letters, such as EUR, not '
            f'{errors.quoted(currency)}.'
        )
    return document | {_CURRENCY: currency.upper()}


def _price_list(name: str, given: Any) -> dict[str, Decimal]:
    if not isinstance(given, dict | None):
        raise errors.InvalidInput(f'{name} must hold prices, as "name: 0.02".')
    for variant in given or {}:
        if rules.UNSTORABLE.search(variant):
            raise errors.InvalidInput(f'{errors.quoted(variant)} cannot be in {name}.')
    return {
        variant: money.parse(price, f'The price of {errors.quoted(variant)}', '0.02')
        for variant, price in (given or {}).items()
    }
