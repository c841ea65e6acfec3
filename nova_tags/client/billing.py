"""Files of rates, and each line's share of a report."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from nova_tags.client import documents, exceptions, records
from nova_tags.model import errors, meters
from nova_tags.model import rates as rate_rules


class Line(NamedTuple):
    hours: records.Hours
    # From 0 to 1: of the cost or, with no rates, of meters.UNPRICED_SHARE.
    share: float


def rates(content: bytes) -> dict[str, Any]:
    """Read a file, as ``Client.usage`` and ``Costs.set_rates`` take it."""
    document = documents.mapping(content)
    try:
        rate_rules.parse(document)
    except errors.InvalidInput as error:
        raise exceptions.InvalidInput(str(error)) from None
    return document


def with_shares(rows: Iterable[records.Hours]) -> list[Line]:
    """Return a line for each row, the largest first and the untagged rest last."""
    weighted = [(hours, _weight(hours)) for hours in rows]
    total = sum(weight for _, weight in weighted)
    lines = [
        Line(hours, weight / total if total else 0.0) for hours, weight in weighted
    ]
    return sorted(lines, key=lambda line: (line.hours.value is None, -line.share))


def _weight(hours: records.Hours) -> float:
    if hours.unrounded_cost is None:
        return hours.amounts[meters.UNPRICED_SHARE.name]
    return float(hours.unrounded_cost)
