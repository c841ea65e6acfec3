"""The rows that the native API answers with."""

import dataclasses
from typing import NamedTuple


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


class _ResourceFields(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    name: str | None
    tags: dict[str, str]


class Resource(_ResourceFields):
    # Known in a list of all projects. It is no field, as programs unpack those.
    project_id: str | None = None


class GuestAccess(NamedTuple):
    enabled: bool
    # Keys that do not suit a path, and so are not in the list that the guest reads.
    unlisted_keys: list[str]


class Count(NamedTuple):
    key: str
    value: str
    project_id: str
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
    # The update that would mend it, if there is just one.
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


class Skipped(NamedTuple):
    resource_type: str
    resource_id: str
    ec2_id: str
    key: str
    why: str


class Undone(NamedTuple):
    changes: list[Change]
    skipped: list[Skipped]


class Hours(NamedTuple):
    # None is the untagged rest.
    value: str | None
    instance_hours: float
    vcpu_hours: float
    ram_gb_hours: float
    disk_gb_hours: float
    # Known in a report of all projects.
    project_id: str | None = None


class Usage(NamedTuple):
    start: str
    end: str
    rows: list[Hours]
    # Of hours that could not be counted exactly.
    warnings: list[str]
