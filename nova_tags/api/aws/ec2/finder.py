"""What the actions that describe tagged resources have in common."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from oslo_utils import netutils

from nova_tags import policy
from nova_tags.api.aws import faults, id_errors
from nova_tags.api.aws.action import Action, Arguments, Result
from nova_tags.api.aws.ec2 import fields
from nova_tags.api.aws.ec2.arguments import (
    FILTERS_AND_PAGES,
    given_filters,
    page_size,
)
from nova_tags.api.aws.values import Table
from nova_tags.model import errors, filters, ids, paging, patterns, request_budget
from nova_tags.model.records import ApiRecord
from nova_tags.providers import base, lookup, rest
from nova_tags.providers.caller import Caller
from nova_tags.service import Service

# These fit one URL.
_MAX_ADDRESSES = 25

Found = tuple[str, fields.Item]
# Yields the caller's resources in order of UUID: those with the given UUIDs or, if
# that is None, all that come after a UUID. The last argument is a good batch size.
Loader = Callable[[Caller, Iterable[str] | None, str, int], Iterable[Found]]


@dataclasses.dataclass(frozen=True)
class Finder:
    provider: base.Provider
    load: Loader
    known_fields: Mapping[str, fields.Field]
    # AWS's names for these follow no pattern. Unset, they follow the type's.
    id_filter: str | None = None
    malformed_code: str | None = None
    # AWS leaves 'Tags' out, rather than send it empty, but always sends a 'TagSet'.
    tags_field: str = 'Tags'
    # For a filter on IPv4 addresses, what finds at least the UUIDs that pass it.
    address_filters: Mapping[str, Callable[[Caller, Collection[str]], set[str]]] = (
        dataclasses.field(default_factory=dict)
    )

    def action(self, name: str, id_argument: str, *parameters: str) -> Action:
        """Declare DescribeThings, for an answer that is just the list of Things."""

        def run(service: Service, caller: Caller, arguments: Arguments) -> Result:
            found, token = self.find(service, caller, arguments, id_argument)
            return {name.removeprefix('Describe'): found, 'NextToken': token}

        supported = [*FILTERS_AND_PAGES, id_argument, *parameters]
        return Action(name, run, [policy.READ], supported, self.dry_run)

    def dry_run(self, service: Service, caller: Caller, arguments: Arguments) -> None:
        if isinstance(self.provider, rest.RestProvider):
            self.provider.require_listing(caller)

    def one(self, caller: Caller, given: str) -> Found:
        (resource_key,) = lookup.resolve_all(
            caller, references := self.references([given])
        )
        for found in self.load(caller, [resource_key.resource_id], '', 1):
            return found
        raise lookup.not_found(references)

    def find(
        self,
        service: Service,
        caller: Caller,
        arguments: Arguments,
        id_argument: str,
        implied: Sequence[filters.Filter] = (),
    ) -> tuple[Iterable[fields.Item], str | None]:
        """Return a page of items with their tags, and the next page's token."""
        given = [*given_filters(arguments), *implied]
        tag_filters = [
            condition for condition in given if filters.is_tag_filter(condition.name)
        ]
        passes = fields.predicate(
            caller,
            self.known_fields,
            [condition for condition in given if condition not in tag_filters],
        )
        limit = page_size(arguments)
        if limit and id_argument in arguments:
            raise faults.Fault(
                'InvalidParameterCombination',
                f'The parameter {id_argument} cannot be used with MaxResults',
            )
        token = arguments.get('NextToken')
        (after,) = paging.decode(token, 1) if token else ['']
        # With other filters too, a small page may take many to fill.
        needed = (
            limit + 1 if limit and len(tag_filters) == len(given) else paging.BATCH_SIZE
        )
        uuids: Iterable[str] | None = None
        if tag_filters:
            uuids = service.tags.matching(
                caller, self.provider.name, tag_filters, after, needed
            )
        named = self._named(
            caller.including_deleted(), arguments.get(id_argument), given
        )
        if named is not None:
            caller = caller.including_deleted()
            uuids = sorted(
                uuid for uuid in named.intersection(uuids or named) if uuid > after
            )
        elif (addressed := self._addressed(caller, given)) is not None:
            uuids = sorted(
                uuid
                for uuid in addressed.intersection(uuids or addressed)
                if uuid > after
            )
        loaded = request_budget.throttled(self.load(caller, uuids, after, needed))

        def matches(found: Found) -> bool:
            _, item = found
            return passes(item)

        if not limit:
            return self._with_tags(service, caller, filter(matches, loaded)), None
        # One more than the largest page, which then has a token only if more follow.
        page, token = paging.take_matching(
            loaded, matches, limit, _position, paging.MAX_EXAMINED + 1
        )
        return self._with_tags(service, caller, page), token

    def _named(
        self, caller: Caller, named: list[str] | None, given: Sequence[filters.Filter]
    ) -> set[str] | None:
        """Return the UUIDs that ids narrow the search to, if they do."""
        limits = []
        if named:
            resource_keys = lookup.resolve_all(caller, self.references(named))
            limits.append({resource_key.resource_id for resource_key in resource_keys})
        for name, values in given:
            is_id = name == (self.id_filter or f'{self.provider.name}-id')
            if is_id and not patterns.AnyOf(values).wild:
                wanted = filter(
                    None, (lookup.reference(value, self.provider) for value in values)
                )
                found = lookup.resolve(caller, list(wanted)).values()
                limits.append({resource_key.resource_id for resource_key in found})
        return set.intersection(*limits) if limits else None

    def _addressed(
        self, caller: Caller, given: Sequence[filters.Filter]
    ) -> set[str] | None:
        for name, values in given:
            is_few = 0 < len(values) <= _MAX_ADDRESSES
            is_exact = is_few and all(map(netutils.is_valid_ipv4, values))
            if name in self.address_filters and is_exact:
                return self.address_filters[name](caller, values)
        return None

    def references(self, named: list[str]) -> list[lookup.Reference]:
        try:
            return lookup.references([(text, self.provider) for text in named])
        except errors.MalformedId as error:
            code = self.provider.type.error_code.removesuffix('ID') + 'ID.Malformed'
            message = id_errors.malformed(error.ids)
            raise faults.Fault(self.malformed_code or code, message) from None

    def _with_tags(
        self, service: Service, caller: Caller, found: Iterable[Found]
    ) -> Iterator[fields.Item]:
        for batch in paging.batches(found, paging.BATCH_SIZE):
            tags = service.tags.tags_of(
                caller, self.provider.name, [uuid for uuid, _ in batch]
            )
            for uuid, item in batch:
                pairs = Table(('Key', 'Value'), tags[uuid].items())
                is_sent = tags[uuid] or self.tags_field != 'Tags'
                yield {**item, self.tags_field: pairs if is_sent else None}


def _position(found: Found) -> list[str]:
    uuid, _ = found
    return [uuid]


def remote_loader(
    provider: rest.RestProvider,
    describe: Callable[[Caller, list[ApiRecord]], Iterable[fields.Item]],
    list_all: Callable[[Caller], Iterable[rest.Found]] | None = None,
) -> Loader:
    """``describe`` gets all records at once, and so can look things up once.

    ``list_all`` is for a request that names nothing; by default, the project's list.
    """

    def load(
        caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
    ) -> Iterator[Found]:
        batches: Iterable[Iterable[rest.Found]]
        if uuids is not None:
            in_batches = paging.growing_batches(uuids, needed)
            batches = (provider.records(caller, set(batch)) for batch in in_batches)
        elif list_all:
            batches = [list_all(caller)]
        else:
            batches = provider.pages(caller, after, needed)
        for records in batches:
            kept = {
                resource.id: item
                for resource, item in sorted(
                    records, key=lambda record: record.resource.id
                )
                if resource.id > after and lookup.tag_project(caller, resource)
            }
            if kept:
                yield from zip(kept, describe(caller, list(kept.values())), strict=True)

    return load


def optional_id(provider: base.Provider, uuid: str | None) -> str:
    """AWS sends an empty element for an id that does not apply."""
    return provider.ec2_id(uuid) if uuid and ids.parse(uuid) else ''
