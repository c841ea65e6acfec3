"""Who changed what, and what a resource had at some time."""

import datetime
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence

from nova_tags.model import (
    errors,
    filters,
    history,
    paging,
    patterns,
    request_budget,
    rules,
    times,
)
from nova_tags.model.history import Record
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.providers import lookup, registry
from nova_tags.providers.caller import Caller
from nova_tags.service.access import Access
from nova_tags.service.directory import Directory
from nova_tags.service.search import TagSearch
from nova_tags.store.history import HistoryStore
from nova_tags.store.history_search import Batch, Position, Query
from nova_tags.store.tags import TagStore

# For one page of records that are older than the recording of names.
_MAX_USERS_LOOKED_UP = 50
# A page ends here even if it is not full, so its cost does not grow with the history.
_MAX_BATCHES = 3


class HistoryService:
    def __init__(
        self, access: Access, store: HistoryStore, tags: TagStore, directory: Directory
    ) -> None:
        self._access = access
        self._store = store
        self._tags = tags
        self._directory = directory

    def search(
        self,
        caller: Caller,
        identity: Sequence[filters.Filter],
        *,
        keys: Sequence[str],
        names: Sequence[str],
        users: Sequence[str],
        request_ids: Sequence[str],
        since: datetime.datetime | None,
        until: datetime.datetime | None,
        limit: int,
        marker: str | None,
    ) -> tuple[list[Record], str | None]:
        """Return a page of changes, newest first, and the next page's marker.

        ``names`` are those that resources have had, and ``users`` are names or ids.
        """
        self._access.require_read(caller)
        rest = filters.Filter('', [*keys, *names, *users, *request_ids])
        filters.check_limits([*identity, rest])
        search = TagSearch(caller, identity)
        project_id, uuid_prefixes = caller.scope.project_id, search.uuid_prefixes
        if names:
            uuid_prefixes = self._store.resource_ids_named(project_id, storable(names))
        query = Query(
            project_id,
            search.types if search.types != list(registry.BY_TYPE) else None,
            uuid_prefixes,
            patterns.AnyOf(keys) if keys else None,
            self._user_ids(caller, storable(users)) if users else None,
            storable(request_ids) if request_ids else None,
            since,
            until,
        )
        batches = self._store.search_in_batches(query, position_in(marker), limit + 1)
        page, end = _page(request_budget.throttled(batches), search, limit)
        marker = marker_of(end) if end else None
        return self._with_user_names(caller, self.with_names(caller, page)), marker

    def with_names(self, caller: Caller, records: list[Record]) -> list[Record]:
        """Name the resources of old records, and of those that a job has written."""
        unnamed = {record.resource_key for record in records if record.name is None}
        names = dict(self._store.last_names(unnamed))
        names |= lookup.names(caller, unnamed - names.keys())
        return [
            record._replace(name=record.name or names.get(record.resource_key))
            for record in records
        ]

    def _with_user_names(self, caller: Caller, records: list[Record]) -> list[Record]:
        origins = [record.origin for record in records]
        unnamed = {origin.user_id: None for origin in origins if not origin.user_name}
        names = {
            user_id: self._directory.user_name(caller, user_id)
            for user_id in itertools.islice(unnamed, _MAX_USERS_LOOKED_UP)
        }
        named = []
        for record, origin in zip(records, origins, strict=True):
            user_name = origin.user_name or names.get(origin.user_id)
            named.append(record._replace(origin=origin._replace(user_name=user_name)))
        return named

    def _user_ids(self, caller: Caller, users: Collection[str]) -> set[str]:
        """By id, since a user's older records may have another name, or none."""
        user_ids = {
            *filter(self._store.has_user, users),
            *self._store.user_ids_named(users),
        }
        for user in users:
            user_ids |= self._directory.user_ids(caller, user)
        return user_ids

    def tags_at(
        self, caller: Caller, reference: lookup.Reference, moment: datetime.datetime
    ) -> tuple[ResourceKey, Tags]:
        resource_key = self._resource_key(caller, reference)
        # The tags first: a change that comes between the two reads is then rewound.
        tags = self._tags.tags_of([resource_key])[resource_key]
        project_id, type_name, uuid = resource_key
        query = Query(project_id, [type_name], [uuid], since=moment)
        later = [
            record for record in self._store.search(query) if record.changed_at > moment
        ]
        self.require_kept(moment)
        return resource_key, history.rewind(tags, later)

    def trim(
        self, horizon: datetime.datetime, batch_size: int, dry_run: bool
    ) -> Iterator[int]:
        return self._store.trim(horizon, batch_size, dry_run)

    def require_kept(self, moment: datetime.datetime) -> None:
        """Call this after reading: a trim notes its horizon before it removes."""
        if (horizon := self._store.horizon()) and moment < horizon:
            raise errors.Trimmed(
                f'The history is kept only from {times.text(horizon)}, so it cannot '
                f'answer for {times.text(moment)}'
            )

    def _resource_key(self, caller: Caller, reference: lookup.Reference) -> ResourceKey:
        """Find a resource that may be gone."""
        caller = self._access.as_reader(caller)
        provider, prefix = reference.provider, reference.id.uuid_prefix
        known = []
        if provider and prefix:
            known = caller.known_ids.ever_tagged(provider.name, [prefix])
        found = (
            [key for key in known if key.project_id == caller.project_id]
            or list(lookup.resolve(caller, [reference]).values())
            or [key for key in known if caller.scope.includes(key.project_id)]
        )
        if len(found) > 1:
            raise errors.AmbiguousId(
                reference.id.given,
                [f'{match.resource_id} in {match.project_id}' for match in found],
            )
        if not found:
            raise lookup.not_found([reference])
        return found[0]


def storable(texts: Collection[str]) -> list[str]:
    return [text for text in texts if not rules.UNSTORABLE.search(text)]


def _page(
    batches: Iterable[Batch], search: TagSearch, limit: int
) -> tuple[list[Record], Position | None]:
    """Return the records, and where the next page starts if there may be one."""
    page: list[Record] = []
    end = None
    for batch in itertools.islice(batches, _MAX_BATCHES):
        page += [
            record for record in batch.records if search.matches(record.resource_key)
        ]
        if len(page) > limit:
            return page[:limit], batch.position_of(page[limit - 1])
        end = batch.end
    return page, end


def marker_of(position: Position) -> str:
    moment = position.changed_at
    return paging.encode([str(position.number), moment.isoformat() if moment else ''])


def position_in(marker: str | None) -> Position | None:
    if not marker:
        return None
    number, moment = paging.decode(marker, 2)
    if not (number.isascii() and number.isdecimal() and len(number) < 19):
        raise paging.invalid(marker)
    try:
        return Position(int(number), times.parse(moment, 'marker') if moment else None)
    except errors.InvalidInput:
        raise paging.invalid(marker) from None
