"""A monthly amount for the resources of a project that have some tags."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from nova_tags.model import errors, money, rules
from nova_tags.model.records import Tags

MAX_PER_PROJECT = 100
_MAX_KEYS = 10
_NAME = re.compile(r'[\w.-]{1,64}', re.A)
_WARNING_SHARE = Decimal('0.8')
# The thresholds, each of which has one notice in a month.
NEARLY_SPENT, SPENT, FORECAST = '80%', '100%', 'forecast'


class Budget(NamedTuple):
    project_id: str
    name: str
    match: Tags
    amount: Decimal
    # The user who set it last, and who gets its mail.
    user_id: str | None

    def matches(self, tags: Tags) -> bool:
        return self.match.items() <= tags.items()


class Spending(NamedTuple):
    budget: Budget
    spent: Decimal
    # For the whole month, if the resources stay as they are now.
    forecast: Decimal
    currency: str

    @property
    def passed_thresholds(self) -> list[str]:
        amount = self.budget.amount
        is_passed = {
            FORECAST: self.forecast > amount,
            NEARLY_SPENT: self.spent >= _WARNING_SHARE * amount,
            SPENT: self.spent >= amount,
        }
        return [threshold for threshold in is_passed if is_passed[threshold]]

    @property
    def state(self) -> str:
        if SPENT in self.passed_thresholds:
            return 'exceeded'
        return 'warning' if NEARLY_SPENT in self.passed_thresholds else 'ok'

    @property
    def view(self) -> dict[str, Any]:
        return {
            'name': self.budget.name,
            'project_id': self.budget.project_id,
            'match': self.budget.match,
            'amount': money.text(self.budget.amount),
            'currency': self.currency,
            'spent': money.text(self.spent),
            'forecast': money.text(self.forecast),
            'state': self.state,
        }


def is_valid_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def parse(
    project_id: str, name: str, match: Tags, amount: object, user_id: str | None
) -> Budget:
    if not is_valid_name(name):
        raise errors.InvalidInput(
            f"A budget's name has up to 64 letters, digits, dots, hyphens and "
            f'underscores, which {errors.quoted(name)} does not.'
        )
    if not 1 <= len(match) <= _MAX_KEYS:
        raise errors.InvalidInput(f'A budget matches 1 to {_MAX_KEYS} tags.')
    rules.check_tags(match)
    if not (parsed := money.parse(amount, 'The amount', '500')):
        raise errors.InvalidInput('The amount must be more than 0.')
    return Budget(project_id, name, match, parsed, user_id)
