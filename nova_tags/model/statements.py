"""The lines of a usage report or of a bill.

Each project's total is rounded once. Its lines are rounded to add up to that total, and
a cloud's total is the sum of the projects'. So every view of a bill has the same total.
"""

import dataclasses
import enum
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from nova_tags.model import ledger, money
from nova_tags.model.rates import Item
from nova_tags.model.records import Tags


class Grouping(enum.StrEnum):
    """What has a line of its own, for each value of the key."""

    VALUE = enum.auto()
    PROJECT = enum.auto()
    RESOURCE = enum.auto()


class Subject(NamedTuple):
    """The resource of a line."""

    resource_type: str = ''
    resource_id: str = ''
    name: str | None = None

    @classmethod
    def of(cls, period: ledger.Period) -> 'Subject':
        return cls(
            period.resource.resource_type, period.resource.resource_id, period.name
        )


class Charge(NamedTuple):
    """A time in which a resource had one size and one set of tags."""

    subject: Subject
    span: ledger.Span
    variant: str | None
    is_stopped: bool
    tags: Tags
    items: Sequence[Item]


class Entry(NamedTuple):
    value: str | None
    subject: Subject
    items: Sequence[Item]


@dataclasses.dataclass(slots=True)
class Line:
    # None is the untagged rest.
    value: str | None
    project_id: str | None = None
    project_name: str | None = None
    subject: Subject = Subject()  # noqa: RUF009  A tuple.
    # By the name of each meter that has measured anything.
    quantities: dict[str, Decimal] = dataclasses.field(default_factory=dict)
    unrounded_cost: Decimal = money.ZERO
    cost: Decimal = money.ZERO

    def add(self, meter: str, quantity: Decimal) -> None:
        self.quantities[meter] = self.quantities.get(meter, money.ZERO) + quantity


class Statement(NamedTuple):
    key: str | None
    span: ledger.Span
    # None if there are no rates.
    currency: str | None
    # They can be read once.
    lines: Iterable[Line]
    # Of hours that are missing or not exact. Complete once the lines are read.
    warnings: list[str]


def lines_of_project(
    project_id: str, project_name: str | None, entries: Iterable[Entry]
) -> list[Line]:
    by_value: dict[str | None, dict[str, Line]] = {}
    for value, subject, items in entries:
        by_resource = by_value.setdefault(value, {})
        if subject.resource_id not in by_resource:
            line = Line(value, project_id, project_name, subject)
            by_resource[subject.resource_id] = line
        line = by_resource[subject.resource_id]
        for item in items:
            line.add(item.meter, item.quantity)
            line.unrounded_cost += item.cost

    groups = [
        sorted(by_value[value].values(), key=_type_and_id)
        for value in sorted(by_value, key=_untagged_last)
    ]
    sums = [
        sum((line.unrounded_cost for line in lines), money.ZERO) for lines in groups
    ]
    totals = money.round_to_total(sums, money.rounded(sum(sums, money.ZERO)))
    for lines, value_total in zip(groups, totals, strict=True):
        costs = money.round_to_total(
            [line.unrounded_cost for line in lines], value_total
        )
        for line, cost in zip(lines, costs, strict=True):
            line.cost = cost
    return [line for lines in groups for line in lines]


def across_projects(lines: Iterable[Line]) -> list[Line]:
    by_value: dict[str | None, Line] = {}
    for line in lines:
        merged = by_value.setdefault(line.value, Line(line.value))
        merged.cost += line.cost
        merged.unrounded_cost += line.unrounded_cost
        for meter, quantity in line.quantities.items():
            merged.add(meter, quantity)
    return [by_value[value] for value in sorted(by_value, key=_untagged_last)]


def total(lines: Iterable[Line]) -> Decimal:
    return money.rounded(sum((line.cost for line in lines), money.ZERO))


def _type_and_id(line: Line) -> tuple[str, str]:
    return line.subject.resource_type, line.subject.resource_id


def _untagged_last(value: str | None) -> tuple[bool, str]:
    return value is None, value or ''
