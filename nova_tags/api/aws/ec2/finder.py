"""What the actions that describe tagged resources have in common."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from nova_tags.api.aws import faults
from nova_tags.api.aws.action import Arguments
from nova_tags.api.aws.ec2 import fields
from nova_tags.api.aws.ec2.arguments import (
    given_filters,
    page_size,
)
from nova_tags.backends import remote
from nova_tags.model import errors, filters, ids, paging, patterns
from nova_tags.resources import base, lookup, remote_type
from nova_tags.resources.caller import Caller
from nova_tags.service import Service
from nova_tags.store import sql

Found = tuple[str, fields.Item]
# Yields the caller's resources in order of UUID: those with the given UUIDs or, if
# that is None, all that come after a UUID. The last argument is a good batch size.
Loader = Callable[[Caller, Iterable[str] | None, str, int], Iterable[Found]]


@dataclasses.dataclass(frozen=True)
class Finder:
    type: base.ResourceType
    load: Loader
    known_fields: Mapping[str, fields.Field]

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
        tag_filters = [each for each in given if filters.is_tag_filter(each.name)]
        passes = fields.predicate(
            caller,
            self.known_fields,
            [f for f in given if f not in tag_filters],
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
            limit + 1 if limit and len(tag_filters) == len(given) else sql.BATCH_SIZE
        )
        uuids: Iterable[str] | None = None
        if tag_filters:
            uuids = service.tags.matching(caller, self.type, tag_filters, after, needed)
        named = self._named(caller, arguments.get(id_argument), given)
        if named is not None:
            uuids = sorted(
                each for each in named.intersection(uuids or named) if each > after
            )
        found: Iterable[Found] = (
            each for each in self.load(caller, uuids, after, needed) if passes(each[1])
        )
        token = None
        if limit:
            found, token = paging.take(found, limit, lambda each: each[:1])
        return self._with_tags(service, caller, found), token

    def _named(
        self, caller: Caller, named: list[str] | None, given: Sequence[filters.Filter]
    ) -> set[str] | None:
        """Return the UUIDs that ids narrow the search to, if they do."""
        limits = []
        if named:
            holders = lookup.resolve_all(caller, self._references(named))
            limits.append({holder.resource_id for holder in holders})
        for name, values in given:
            if name == f'{self.type.name}-id' and not patterns.AnyOf(values).wild:
                wanted = filter(None, (lookup.reference(v, self.type) for v in values))
                found = lookup.resolve(caller, list(wanted)).values()
                limits.append({holder.resource_id for holder in found})
        return set.intersection(*limits) if limits else None

    def _references(self, named: list[str]) -> list[lookup.Reference]:
        try:
            return lookup.references([(text, self.type) for text in named])
        except errors.MalformedId as error:
            code = self.type.error_code.removesuffix('ID') + 'ID.Malformed'
            raise faults.Fault(code, str(error)) from None

    def _with_tags(
        self, service: Service, caller: Caller, found: Iterable[Found]
    ) -> Iterator[fields.Item]:
        for batch in paging.batches(found, sql.BATCH_SIZE):
            tags = service.tags.tags_of(caller, self.type, [uuid for uuid, _ in batch])
            for uuid, item in batch:
                pairs = [
                    {'Key': key, 'Value': value} for key, value in tags[uuid].items()
                ]
                # AWS leaves the element out, rather than send it empty.
                yield {**item, 'Tags': pairs or None}


def remote_loader(
    resource_type: remote_type.RemoteType,
    describe: Callable[[Caller, remote.Item], fields.Item],
    everything: Callable[[Caller], Iterable[remote_type.Found]] | None = None,
) -> Loader:
    """``everything`` is for a request that names nothing; by default, all near."""

    def load(
        caller: Caller, uuids: Iterable[str] | None, after: str, needed: int
    ) -> Iterator[Found]:
        if uuids is None and everything:
            records = everything(caller)
        else:
            records = resource_type.records(
                caller, uuids if uuids is None else {*uuids}
            )
        for resource, item in sorted(records, key=lambda each: each.resource.id):
            if resource.id > after and lookup.tag_project(caller, resource, False):
                yield resource.id, describe(caller, item)

    return load


def optional_id(resource_type: base.ResourceType, uuid: str | None) -> str:
    """AWS sends an empty element for an id that does not apply."""
    return resource_type.ec2_id(uuid) if uuid and ids.parse(uuid) else ''
