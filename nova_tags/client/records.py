"""The rows that the native API answers with."""

import dataclasses
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from nova_tags.model import meters


@dataclasses.dataclass
class Window:
    """One page of a list."""

    limit: int
    marker: str | None = None
    # Known once the page has been read. None is for the last.
    next_marker: str | None = None


class Tag(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    project_id: str
    key: str
    value: str


class Resource(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    name: str | None
    tags: dict[str, str]
    # Known in a list of all projects.
    project_id: str | None = None
    # The resources that it can inherit tags from, such as a volume's servers.
    parent_ids: Sequence[str] = ()


class GuestAccess(NamedTuple):
    enabled: bool
    # Keys that do not suit a path, and so are not in the list that the guest reads.
    unlisted_keys: list[str]


class Count(NamedTuple):
    key: str
    value: str
    # Known in a summary of all projects.
    project_id: str | None
    resources: int


class Violation(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    project_id: str
    name: str | None
    policy: str
    mode: str
    key: str
    value: str | None
    # 'missing', 'value' or 'case'.
    problem: str
    message: str
    # The update that would repair it, if there is just one.
    repair: dict[str, str | None] | None


class Change(NamedTuple):
    changed_at: str
    resource_type: str
    resource_id: str
    ec2_id: str
    project_id: str
    key: str
    # None is no tag.
    before: str | None
    after: str | None
    user_id: str | None
    service_user_id: str | None
    via: str | None
    request_id: str | None
    global_request_id: str | None
    # The resource's and the user's, where they are known.
    name: str | None = None
    user_name: str | None = None


class Skipped(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    key: str
    why: str
    name: str | None = None


class Undone(NamedTuple):
    changes: list[Change]
    skipped: list[Skipped]


@dataclasses.dataclass(frozen=True)
class Hours:
    """A row of a usage report. Each meter is an attribute too, as in ``vcpu_hours``."""

    # None is the untagged rest.
    value: str | None
    # By the name of each meter.
    amounts: dict[str, float]
    # Known in a report of all projects.
    project_id: str | None = None
    project_name: str | None = None
    # Known if there are rates. The rounded costs add up to the total.
    cost: Decimal | None = None
    unrounded_cost: Decimal | None = None

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> 'Hours':
        amounts = {name: row.get(name, 0.0) for name in meters.METERS}
        project = row.get('project_id'), row.get('project_name')
        costs = _money(row, 'cost'), _money(row, 'unrounded_cost')
        return cls(row['value'], amounts, *project, *costs)

    def __getattr__(self, name: str) -> float:
        if name not in meters.METERS:
            raise AttributeError(name)
        return self.amounts[name]


@dataclasses.dataclass(frozen=True)
class Usage:
    """A usage report, or a closed bill."""

    start: str
    end: str
    rows: list[Hours]
    # Of hours that are missing, or could not be counted exactly.
    warnings: list[str]
    # Known if there are rates.
    currency: str | None = None
    total: Decimal | None = None
    # In a report of all projects, a row for each value.
    totals: list[Hours] = dataclasses.field(default_factory=list)

    @classmethod
    def from_answer(
        cls, answer: Mapping[str, Any], rows: str, warnings: str
    ) -> 'Usage':
        return cls(
            answer['start'],
            answer['end'],
            list(map(Hours.from_row, answer[rows])),
            answer[warnings],
            answer.get('currency'),
            _money(answer, 'total'),
            list(map(Hours.from_row, answer.get('totals', ()))),
        )


def _money(fields: Mapping[str, Any], name: str) -> Decimal | None:
    return Decimal(fields[name]) if name in fields else None
