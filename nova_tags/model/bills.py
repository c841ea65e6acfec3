"""A period that is closed, with all that is frozen beside its charges."""

from decimal import Decimal
from typing import Any, NamedTuple

from nova_tags.model.ledger import Span, Time


class Bill(NamedTuple):
    id: str
    span: Span
    closed_at: Time
    # A user's id.
    closed_by: str | None
    is_restated: bool
    rates: dict[str, Any]
    # What the admin accepted as missing, in sentences.
    gaps: list[str]
    cloud_name: str
    region_name: str | None

    @property
    def currency(self) -> str:
        return self.rates.get('currency') or ''


class Account(NamedTuple):
    """A project's part of a bill."""

    project_id: str
    # None for a project that was deleted before the bill was closed.
    name: str | None
    total: Decimal
    charge_count: int
