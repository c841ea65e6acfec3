"""Amounts of money, and rounding that keeps their sum."""

import decimal
import re
from collections.abc import Sequence
from decimal import Decimal

from nova_tags.model import errors

ZERO = Decimal(0)
CENT = Decimal('0.01')
# What a charge is kept to, before a bill's lines are rounded.
FINEST = Decimal('1e-10')

_NUMBER = re.compile(r'(\d{1,12}(\.\d{0,30})?|\.\d{1,30})(e-\d{1,2})?', re.A | re.I)
# Enough digits for the highest price times the largest quantity.
_WIDE = decimal.Context(prec=60, rounding=decimal.ROUND_HALF_UP)


def parse(given: object, subject: str, example: str) -> Decimal:
    if not _NUMBER.fullmatch(text := str(given).strip()):
        raise errors.InvalidInput(
            f'{subject} must be a number such as {example}, '
            f'not {errors.quoted("" if given is None else text)}.'
        )
    return Decimal(text)


def rounded(amount: Decimal, unit: Decimal = CENT) -> Decimal:
    return _WIDE.quantize(amount, unit)


def text(amount: Decimal) -> str:
    """Never with an exponent."""
    return f'{amount:f}'


def round_to_total(
    amounts: Sequence[Decimal], total: Decimal, unit: Decimal = CENT
) -> list[Decimal]:
    """Round down, and give what is left of the total to the largest remainders."""
    floors = [amount.quantize(unit, decimal.ROUND_DOWN, _WIDE) for amount in amounts]
    left_over = int((total - sum(floors)) / unit)
    by_remainder = sorted(
        range(len(amounts)), key=lambda index: floors[index] - amounts[index]
    )
    for index in by_remainder[: max(left_over, 0)]:
        floors[index] += unit
    return floors


def spread(amounts: Sequence[Decimal], total: Decimal) -> list[Decimal]:
    """Scale amounts, so that they add up to their rounded total."""
    if not (unrounded := sum(amounts, ZERO)):
        return list(amounts)
    scaled = [
        _WIDE.divide(_WIDE.multiply(amount, total), unrounded) for amount in amounts
    ]
    return round_to_total(scaled, total, FINEST)
