"""Rounding that keeps a sum."""

from decimal import Decimal

import hypothesis
from hypothesis import strategies

from nova_tags.model import money

AMOUNTS = strategies.lists(strategies.decimals(0, 10**9, places=10), max_size=20)


@hypothesis.given(AMOUNTS)
def test_each_line_is_within_a_cent_and_they_add_up(amounts):
    total = money.rounded(sum(amounts, money.ZERO))
    lines = money.round_to_total(amounts, total)
    assert sum(lines) == total == sum(money.spread(amounts, total))
    assert all(
        abs(line - amount) < money.CENT
        for line, amount in zip(lines, amounts, strict=True)
    )


def test_a_half_cent_is_rounded_up():
    assert money.rounded(Decimal('1.005')) == Decimal('1.01')
