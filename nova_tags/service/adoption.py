"""Copies OpenStack's own key=value tags, and follows their changes.

Each resource has a record of the strings that were last seen on it. A string that is
new sets only a tag that is absent. A string that has changed also replaces the tag.
"""

import collections
import datetime
import functools
from collections.abc import Collection, Mapping
from typing import NamedTuple

from nova_tags.model import (
    errors,
    history,
    paging,
    patterns,
    resource_types,
    rules,
    string_tags,
    times,
)
from nova_tags.model.policies import PolicyIndex
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.string_tags import StringChange, ValuesByKey
from nova_tags.providers import registry
from nova_tags.providers.base import Resource
from nova_tags.providers.caller import Caller
from nova_tags.service import metadata_tags, sweeps
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.sweeps import Sweep
from nova_tags.service.writer import Writer
from nova_tags.store import sources
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Query
from nova_tags.store.policies import PolicyStore
from nova_tags.store.sources import SourceStore


class _Sighting(NamedTuple):
    name: str | None
    now: ValuesByKey
    before: ValuesByKey
    # None if the resource had no strings before.
    seen_at: datetime.datetime | None


class Adoption:
    def __init__(
        self,
        policies: PolicyStore,
        source_store: SourceStore,
        history_store: HistoryStore,
        writer: Writer,
    ) -> None:
        self._policies = policies
        self._sources = source_store
        self._history = history_store
        self._writer = writer

    def adopt(
        self,
        admin: Caller,
        type_name: str,
        metadata_keys: Collection[str],
        sweep: Sweep,
    ) -> None:
        listed_at = times.now()
        sightings = self._changed(admin, type_name, metadata_keys)
        for batch in paging.batches(sightings.items(), sweeps.BATCH_SIZE):
            self._write(admin, dict(batch), listed_at, sweep)

    def _changed(
        self, admin: Caller, type_name: str, metadata_keys: Collection[str]
    ) -> dict[ResourceKey, _Sighting]:
        seen = self._sources.of_type(sources.STRINGS, type_name)
        # A key that is no longer chosen must not seem to have been removed.
        seen_keys = {key for source in seen.values() for key in source.document}
        chosen = patterns.AnyOf(metadata_keys)
        wanted = patterns.AnyOf([*metadata_keys, *map(patterns.escape, seen_keys)])
        policies = PolicyIndex(self._policies.read(None))
        is_in_cinder = type_name in resource_types.created_in(resource_types.CINDER)

        @functools.cache
        def listed_keys(project_id: str) -> set[str]:
            of_project = ResourceKey(project_id, type_name, '')
            return (
                metadata_tags.listed_keys(policies.of(project_id), of_project)
                if is_in_cinder
                else set()
            )

        changed = {}
        listing = registry.BY_TYPE[type_name].list_with_strings(admin, wanted)
        for key, resource in sweeps.owned(type_name, listing):
            document, seen_at = seen.get(key, ({}, None))
            before = {name: set(values) for name, values in document.items()}
            followed = listed_keys(key.project_id) | before.keys()
            now = _values(resource, chosen, followed)
            if now != before:
                changed[key] = _Sighting(resource.name, now, before, seen_at)
        return changed

    def _write(
        self,
        admin: Caller,
        sightings: Mapping[ResourceKey, _Sighting],
        listed_at: datetime.datetime,
        sweep: Sweep,
    ) -> None:
        followed = self._already_followed(sightings)
        # For each resource, the plan's last run counts.
        documents: dict[ResourceKey, sources.Document] = {}
        skipped: dict[ResourceKey, Mapping[str, object]] = {}

        def plan(
            validator: WriteValidator, resource: ResourceKey, tags: Tags
        ) -> rules.Edit:
            sighting = sightings[resource]
            wanted, left = _wanted(sighting, tags, followed[resource])
            allowed, refused = validator.split_changes(resource, tags, wanted)
            skipped[resource] = {**left, **refused}
            # A value that is refused is tried again, and reported, in each run.
            retried = {key for key in refused if wanted[key] is not None}
            values = {key: sighting.now[key] for key in sighting.now.keys() - retried}
            values |= {
                key: sighting.before[key] for key in retried & sighting.before.keys()
            }
            documents[resource] = {key: sorted(values[key]) for key in values}
            return rules.Edit.of(allowed)

        names = {resource: sighting.name for resource, sighting in sightings.items()}
        write_context = WriteContext.of_job(history.ADOPT, admin.context, names)
        if sweep.dry_run:
            written = self._writer.preview(write_context, sightings, plan)
        else:
            sweep.before_write()
            record = functools.partial(
                sources.record, sources.STRINGS, documents, listed_at
            )
            written = self._writer.write(write_context, sightings, plan, [record])
        sweep.note_changes(written.changes)
        for resource, why_by_key in skipped.items():
            for key, why in why_by_key.items():
                sweep.skip(resource, key, why)

    def _already_followed(
        self, sightings: Mapping[ResourceKey, _Sighting]
    ) -> Mapping[ResourceKey, set[tuple[str, str | None]]]:
        """Return the values that tags have taken since the strings were last seen.

        Our filters follow a change at once, and a user may have overruled it since.
        """
        followed = collections.defaultdict(set)
        query = Query(
            None, uuid_prefixes=[resource.resource_id for resource in sightings]
        )
        for record in self._history.search(query):
            sighting = sightings.get(record.resource_key)
            if not sighting or record.origin.via == history.ADOPT:
                continue
            if sighting.seen_at is None or record.changed_at > sighting.seen_at:
                followed[record.resource_key].add((record.key, record.after))
        return followed


def _values(
    resource: Resource, chosen: patterns.AnyOf, followed: set[str]
) -> ValuesByKey:
    """A string is preferred to an item of metadata."""
    items = string_tags.from_metadata(
        dict(resource.metadata), lambda key: key in followed or chosen.matches(key)
    )
    return string_tags.as_values(items) | string_tags.values_by_key(resource.strings)


def _wanted(
    sighting: _Sighting, tags: Tags, followed: Collection[tuple[str, str | None]]
) -> tuple[dict[str, str | None], dict[str, object]]:
    """Return the changes to make, and why other keys are left as they are."""
    change = StringChange.between_values(sighting.before, sighting.now)
    wanted: dict[str, str | None] = {}
    left: dict[str, object] = dict(change.invalid)
    for key, value in {**change.removals(tags), **change.added}.items():
        if tags.get(key) == value or (key, value) in followed:
            continue
        if key in tags and key not in sighting.before:
            left[key] = f'it already has the value {errors.quoted(tags[key])}'
        else:
            wanted[key] = value
    return wanted, left
