"""What the actions that describe tagged resources have in common."""

import dataclasses
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from nova_tags import errors, filters, ids, paging, patterns, remote, service, sql
from nova_tags.caller import Caller
from nova_tags.ec2 import faults, fields
from nova_tags.ec2.arguments import Arguments, given_filters, page_size
from nova_tags.resources import base, lookup, remote_type

Found = tuple[str, fields.Item]
# Yields the caller's resources in order of UUID, from after a UUID on: those with the
# given UUIDs, or all. The last argument hints at how many are needed.
Loader = Callable[[Caller, Collection[str] | None, str, int], Iterable[Found]]


@dataclasses.dataclass(frozen=True)
class Finder:
    type: base.ResourceType
    load: Loader
    known_fields: Mapping[str, fields.Field]

    def find(
        self,
        caller: Caller,
        arguments: Arguments,
        id_argument: str,
        implied: Sequence[filters.Filter] = (),
    ) -> tuple[Iterable[fields.Item], str | None]:
        """Return a page of items with their tags, and the next page's token."""
        given = [*given_filters(arguments), *implied]
        passes = fields.predicate(
            caller,
            self.known_fields,
            [f for f in given if not filters.is_tag_filter(f.name)],
        )
        limit = page_size(arguments)
        if limit and id_argument in arguments:
            raise faults.Fault(
                'InvalidParameterCombination',
                f'The parameter {id_argument} cannot be used with MaxResults',
            )
        token = arguments.get('NextToken')
        (after,) = paging.decode(token, 1) if token else ['']
        uuids = self._candidates(caller, arguments.get(id_argument), given)
        needed = limit + 1 if limit else sql.BATCH_SIZE
        found: Iterable[Found] = (
            each for each in self.load(caller, uuids, after, needed) if passes(each[1])
        )
        token = None
        if limit:
            found, token = paging.take(found, limit, lambda each: each[:1])
        return self._with_tags(caller, found), token

    def _candidates(
        self, caller: Caller, named: list[str] | None, given: Sequence[filters.Filter]
    ) -> set[str] | None:
        """Narrow the search without loading anything. None leaves it open."""
        limits = []
        if named:
            holders = lookup.resolve_all(caller, self._references(named))
            limits.append({holder.resource_id for holder in holders})
        for name, values in given:
            if name == f'{self.type.name}-id' and not patterns.AnyOf(values).wild:
                stems = lookup.stems(caller, values)[self.type.name]
                limits.append(
                    {each.id for each in self.type.find(caller, stems, False)}
                )
        tag_filters = [each for each in given if filters.is_tag_filter(each.name)]
        tagged = service.get().select(caller, self.type, tag_filters).included
        if tagged is not None:
            limits.append(tagged)
        return set.intersection(*limits) if limits else None

    def _references(self, named: list[str]) -> list[lookup.Reference]:
        try:
            return lookup.references([(text, self.type) for text in named])
        except errors.MalformedId as error:
            code = self.type.error_code.removesuffix('ID') + 'ID.Malformed'
            raise faults.Fault(code, str(error)) from None

    def _with_tags(
        self, caller: Caller, found: Iterable[Found]
    ) -> Iterator[fields.Item]:
        for batch in paging.batches(found, sql.BATCH_SIZE):
            tags = service.get().tags_of(caller, self.type, [uuid for uuid, _ in batch])
            for uuid, item in batch:
                pairs = [
                    {'Key': key, 'Value': value} for key, value in tags[uuid].items()
                ]
                # AWS leaves the element out, rather than send it empty.
                yield {**item, 'Tags': pairs or None}


def remote_loader(
    resource_type: remote_type.RemoteType,
    describe: Callable[[Caller, remote.Item], fields.Item],
) -> Loader:
    def load(
        caller: Caller, uuids: Collection[str] | None, after: str, needed: int
    ) -> Iterator[Found]:
        records = {r['id'].lower(): r for r in resource_type.items(caller, uuids)}
        for uuid in sorted(uuid for uuid in records if uuid > after):
            resource = resource_type.resource(caller, records[uuid])
            if lookup.tag_project(caller, resource, all_projects=False):
                yield uuid, describe(caller, records[uuid])

    return load


def optional_id(resource_type: base.ResourceType, uuid: str | None) -> str:
    """AWS sends an empty element for an id that does not apply."""
    return resource_type.ec2_id(uuid) if uuid and ids.parse(uuid) else ''
