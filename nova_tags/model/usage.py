"""Splits a resource's periods where its tags changed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from nova_tags.model import history, ledger
from nova_tags.model.ledger import Period
from nova_tags.model.records import Tags


class TaggedPeriod(NamedTuple):
    period: Period
    tags: Tags


def split(
    periods: Iterable[Period],
    tags: Mapping[str, str],
    records: Sequence[history.Record],
    restate: bool,
) -> Iterator[TaggedPeriod]:
    """``tags`` are today's, and ``records`` all changes since the periods began."""
    if not records:
        return (TaggedPeriod(period, dict(tags)) for period in periods)
    if restate:
        latest = _latest_values(tags, records)
        return (TaggedPeriod(period, latest) for period in periods)
    return _split_at_changes(list(periods), tags, records)


def _latest_values(tags: Mapping[str, str], records: Iterable[history.Record]) -> Tags:
    """A tag that was removed keeps its last value, so that no hour becomes untagged."""
    last_held = {
        record.key: record.before
        for record in sorted(records)
        if record.before is not None
    }
    return last_held | dict(tags)


def _split_at_changes(
    periods: Sequence[Period],
    tags: Mapping[str, str],
    records: Iterable[history.Record],
) -> Iterator[TaggedPeriod]:
    held, until = dict(tags), ledger.OPEN
    for record in sorted(records, reverse=True):
        # That only tidied up, perhaps before the ledger saw the resource's end.
        if record.origin.via != history.PURGE and record.changed_at < until:
            for period in ledger.clip(periods, record.changed_at, until):
                yield TaggedPeriod(period, held)
            until = record.changed_at
        held = history.rewind(held, [record])
    for period in ledger.clip(periods, ledger.BEGINNING, until):
        yield TaggedPeriod(period, held)
