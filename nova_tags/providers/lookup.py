"""From the ids that callers give to the tags that they may reach."""

import collections
import contextlib
import functools
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from nova_tags.model import errors, ids, request_budget, resource_types, rules
from nova_tags.model.records import Names, ResourceKey
from nova_tags.providers import parallel, registry
from nova_tags.providers.base import Ownership, Provider, Resource
from nova_tags.providers.caller import Caller

_MANY = 20


class Reference(NamedTuple):
    # None for a UUID that came without a type.
    provider: Provider | None
    id: ids.ResourceId


def reference(text: str, stated: Provider | None = None) -> Reference | None:
    """Return None if ``text`` is no id, or is one of another type than stated."""
    if not (parsed := ids.parse(text)):
        return None
    if parsed.prefix is None:
        return Reference(stated, parsed)
    implied = resource_types.BY_PREFIX.get(parsed.prefix)
    if not implied or (stated and stated.name != implied.name):
        return None
    # An old prefix belongs only on an old, 8-digit id.
    if parsed.prefix != implied.prefix and parsed.uuid_prefix:
        return None
    return Reference(registry.BY_TYPE[implied.name], parsed)


def typed_reference(type_name: str, text: str) -> Reference:
    """Take what is no id of that type for a resource that does not exist."""
    provider = registry.get(type_name)
    if parsed := reference(text, provider):
        return parsed
    raise errors.NotFound(
        provider.type.error_code, [text], resource_types.noun(type_name)
    )


def references(given: Sequence[tuple[str, Provider | None]]) -> list[Reference]:
    if len(given) > rules.MAX_RESOURCES:
        raise errors.TooManyResources(
            f'A request can name at most {rules.MAX_RESOURCES} resources'
        )
    parsed = {(text, stated): reference(text, stated) for text, stated in given}
    if malformed := [text for (text, _), found in parsed.items() if not found]:
        raise errors.MalformedId(malformed)
    return [found for found in parsed.values() if found]


def tag_project(caller: Caller, resource: Resource) -> str | None:
    """Return the project whose tags the caller works with on a resource, if any."""
    if caller.wants_owners_tags and caller.scope.is_all_projects:
        return resource.owner
    if resource.ownership is not Ownership.FOREIGN:
        return caller.project_id
    return resource.owner if caller.scope.is_all_projects else None


def resolve(
    caller: Caller, wanted: Sequence[Reference]
) -> dict[Reference, ResourceKey]:
    """Leave out what does not exist or is outside the caller's scope."""
    found: dict[Reference, ResourceKey] = {}

    def look_among(provider: Provider) -> None:
        pending = [
            ref
            for ref in wanted
            if ref.provider in (None, provider) and ref not in found
        ]
        if pending:
            found.update(_resolve_type(caller, provider, pending))

    stated = {ref.provider for ref in wanted}
    providers = registry.BY_TYPE.values()
    if None in stated:
        # A bare UUID belongs to the first type that has it, and troubles no other.
        for provider in providers:
            look_among(provider)
    else:
        needed = [provider for provider in providers if provider in stated]
        parallel.map_providers(caller, needed, look_among)
    return {ref: found[ref] for ref in wanted if ref in found}


def resolve_all(caller: Caller, wanted: Sequence[Reference]) -> list[ResourceKey]:
    found = resolve(caller, wanted)
    if missing := [ref for ref in wanted if ref not in found]:
        raise not_found(missing)
    return [found[ref] for ref in wanted]


def not_found(missing: Sequence[Reference]) -> errors.NotFound:
    first = missing[0].provider
    resource_type = first.type if first else resource_types.INSTANCE
    is_one_type = first and all(ref.provider is first for ref in missing)
    noun = resource_types.noun(resource_type.name) if is_one_type else 'resource'
    given = [ref.id.given for ref in missing]
    return errors.NotFound(resource_type.error_code, given, noun)


def uuid_prefixes(caller: Caller, texts: Iterable[str]) -> dict[str, set[str]]:
    """Turn a filter's values into UUID prefixes, by type. Other text names nothing."""
    by_type: dict[str, set[str]] = {name: set() for name in registry.BY_TYPE}
    short_ids = []
    for ref in filter(None, map(reference, texts)):
        if ref.id.uuid_prefix is None:
            short_ids.append(ref)
            continue
        for name in [ref.provider.name] if ref.provider else by_type:
            by_type[name].add(ref.id.uuid_prefix)
    for resource_key in resolve(caller.in_own_project(), short_ids).values():
        by_type[resource_key.resource_type].add(resource_key.resource_id)
    return by_type


def untagged_offers(
    caller: Caller, provider: Provider, resources: Iterable[Resource]
) -> set[str]:
    """Return what was only offered to the project, and has no tag of the project's.

    These go by UUID alone: an EC2 id could be one that it knows for something else.
    """
    offered = {
        resource.id for resource in resources if resource.ownership is Ownership.OFFERED
    }
    if not offered:
        return set()
    return offered - caller.known_ids.tagged(caller.project_id, provider.name, offered)


def live(caller: Caller, resource_keys: Collection[ResourceKey]) -> set[ResourceKey]:
    """Return those whose resources exist and are still their projects' to tag."""
    by_provider = collections.defaultdict(list)
    for resource_key in resource_keys:
        by_provider[registry.BY_TYPE[resource_key.resource_type]].append(resource_key)

    def live_of_type(provider: Provider) -> set[ResourceKey]:
        wanted = by_provider[provider]
        found = provider.find_recorded(caller, wanted)
        return _live(caller, provider, wanted, _noting_names(caller, provider, found))

    return set().union(*parallel.map_providers(caller, by_provider, live_of_type))


class CloudWideCheck:
    """``live``, for a request that goes through all projects' tags, batch by batch.

    Once it has met many resources of a type, it lists all of that type, once.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._counts: collections.Counter[str] = collections.Counter()
        self._listing = functools.cache(self._list)

    def live(self, resource_keys: Collection[ResourceKey]) -> set[ResourceKey]:
        caller, by_type, others = self._caller, collections.defaultdict(list), []
        self._counts.update(key.resource_type for key in resource_keys)
        for key in resource_keys:
            is_remote = registry.BY_TYPE[key.resource_type].service_name is not None
            is_many = self._counts[key.resource_type] > _MANY
            # A list does not tell what is shared with the caller's own project.
            if is_remote and is_many and key.project_id != caller.project_id:
                by_type[key.resource_type].append(key)
            else:
                others.append(key)
        alive = live(caller, others)
        for type_name, keys in by_type.items():
            provider, listed = registry.BY_TYPE[type_name], self._listing(type_name)
            uuids = {key.resource_id for key in keys}
            found = [listed[uuid] for uuid in uuids if uuid in listed]
            found += provider.find_unlisted(
                caller, {uuid for uuid in uuids if uuid not in listed}
            )
            alive |= _live(caller, provider, keys, found)
        return alive

    def _list(self, type_name: str) -> dict[str, Resource]:
        listed = registry.BY_TYPE[type_name].list_all_projects(self._caller, '')
        return {resource.id: resource for resource in request_budget.throttled(listed)}


def names(caller: Caller, resource_keys: Collection[ResourceKey]) -> Names:
    """Return the names that can be had. Nothing fails for lack of a name."""
    unseen = collections.defaultdict(set)
    for _, type_name, uuid in resource_keys:
        if (type_name, uuid) not in caller.names_seen and type_name in registry.BY_TYPE:
            unseen[type_name].add(uuid)
    for type_name, uuids in unseen.items():
        found = {}
        with contextlib.suppress(errors.Unavailable, errors.Forbidden):
            found = registry.BY_TYPE[type_name].find_names(caller, uuids)
        caller.names_seen.update({(type_name, uuid): found.get(uuid) for uuid in uuids})
    return {key: caller.names_seen.get(key.position) for key in resource_keys}


def _noting_names(
    caller: Caller, provider: Provider, resources: Iterable[Resource]
) -> list[Resource]:
    found = list(resources)
    if provider.finds_names:
        for resource in found:
            caller.names_seen[provider.name, resource.id] = resource.name
    return found


def _live(
    caller: Caller,
    provider: Provider,
    resource_keys: Collection[ResourceKey],
    resources: Iterable[Resource],
) -> set[ResourceKey]:
    found = {resource.id: resource for resource in resources}
    alive = set()
    for resource_key in resource_keys:
        if not (resource := found.get(resource_key.resource_id)):
            continue
        # No service tells an admin what is shared with a third project.
        is_own = resource_key.project_id == caller.project_id
        is_shared = resource.shared if is_own else provider.can_be_shared
        if is_shared or resource.owner == resource_key.project_id:
            alive.add(resource_key)
    return alive


def _resolve_type(
    caller: Caller, provider: Provider, wanted: Sequence[Reference]
) -> dict[Reference, ResourceKey]:
    prefixes_of = _prefixes_by_reference(caller, provider, wanted)
    listed = provider.find(caller, set().union(*prefixes_of.values()))
    resources = _noting_names(caller, provider, listed)
    by_uuid_only = untagged_offers(caller, provider, resources)
    by_prefix = collections.defaultdict(set)
    for resource in resources:
        if project_id := tag_project(caller, resource):
            resource_key = ResourceKey(project_id, provider.name, resource.id)
            for prefix in ids.prefixes_of(resource.id):
                by_prefix[prefix].add((resource.ownership, resource_key))

    found = {}
    for ref, prefixes in prefixes_of.items():
        matches = {
            (ownership, resource_key)
            for prefix in prefixes
            for ownership, resource_key in by_prefix[prefix]
            if not (ref.id.prefix and resource_key.resource_id in by_uuid_only)
        }
        if matches:
            found[ref] = _best_match(ref, matches)
    return found


def _best_match(
    ref: Reference, matches: Collection[tuple[Ownership, ResourceKey]]
) -> ResourceKey:
    closest = min(ownership for ownership, _ in matches)
    best = [resource_key for ownership, resource_key in matches if ownership is closest]
    if len(best) > 1:
        raise errors.AmbiguousId(ref.id.given, [match.resource_id for match in best])
    return best[0]


def _prefixes_by_reference(
    caller: Caller, provider: Provider, wanted: Sequence[Reference]
) -> dict[Reference, list[str]]:
    """An 8-digit id can be a row number of Nova's, an alias, or both."""
    uuids_of: dict[str, list[str]] = {}
    if short_ids := [ref.id.given for ref in wanted if ref.id.uuid_prefix is None]:
        uuids_of = provider.find_short_ids(caller, short_ids)
        for alias, uuid in caller.known_ids.aliases(short_ids).items():
            uuids_of.setdefault(alias, []).append(uuid)
    return {
        ref: [ref.id.uuid_prefix]
        if ref.id.uuid_prefix
        else uuids_of.get(ref.id.given, [])
        for ref in wanted
    }
