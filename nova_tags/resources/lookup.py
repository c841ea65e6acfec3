"""From the ids that callers give to the tags that they may reach."""

import collections
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from nova_tags.model import errors, ids, rules
from nova_tags.model.records import Holder
from nova_tags.resources import base, side_by_side, types
from nova_tags.resources.base import Standing
from nova_tags.resources.caller import Caller
from nova_tags.resources.servers import INSTANCE


class Reference(NamedTuple):
    # None for a UUID that came without a type.
    type: base.ResourceType | None
    id: ids.ResourceId


def reference(text: str, stated: base.ResourceType | None = None) -> Reference | None:
    """Return None if ``text`` is no id, or is one of another type than stated."""
    if not (parsed := ids.parse(text)):
        return None
    if parsed.prefix is None:
        return Reference(stated, parsed)
    implied = types.BY_PREFIX.get(parsed.prefix)
    if not implied or stated not in (None, implied):
        return None
    is_current = parsed.prefix == implied.prefix
    return Reference(implied, parsed) if is_current or not parsed.stem else None


def references(
    given: Sequence[tuple[str, base.ResourceType | None]],
) -> list[Reference]:
    if len(given) > rules.MAX_RESOURCES:
        raise errors.TooManyResources(
            f'A request can name at most {rules.MAX_RESOURCES} resources'
        )
    parsed = {each: reference(*each) for each in given}
    if malformed := [text for (text, _), found in parsed.items() if not found]:
        raise errors.MalformedId(malformed)
    return [found for found in parsed.values() if found]


def tag_project(
    caller: Caller, resource: base.Resource, all_projects: bool
) -> str | None:
    """Return the project whose tags the caller works with on a resource, if any."""
    if resource.standing is not Standing.FOREIGN:
        return caller.project_id
    return resource.owner if all_projects else None


def resolve(
    caller: Caller, wanted: Sequence[Reference], all_projects: bool = False
) -> dict[Reference, Holder]:
    """Leave out what does not exist or is out of the caller's reach."""
    found: dict[Reference, Holder] = {}

    def look_among(each_type: base.ResourceType) -> None:
        pending = [r for r in wanted if r.type in (None, each_type) and r not in found]
        if pending:
            found.update(_resolve_type(caller, each_type, pending, all_projects))

    stated = {each.type for each in wanted}
    if None in stated:
        # A bare UUID belongs to the first type that has it, and troubles no other.
        for each_type in types.TYPES.values():
            look_among(each_type)
    else:
        kinds = [each for each in types.TYPES.values() if each in stated]
        side_by_side.ask(caller, kinds, look_among)
    return {each: found[each] for each in wanted if each in found}


def resolve_all(
    caller: Caller, wanted: Sequence[Reference], all_projects: bool = False
) -> list[Holder]:
    found = resolve(caller, wanted, all_projects)
    if missing := [each for each in wanted if each not in found]:
        raise not_found(missing)
    return [found[each] for each in wanted]


def not_found(missing: Sequence[Reference]) -> errors.NotFound:
    first = missing[0].type or INSTANCE
    noun = first.name if all(each.type is first for each in missing) else 'resource'
    return errors.NotFound(first.error_code, [each.id.given for each in missing], noun)


def stems(caller: Caller, texts: Iterable[str]) -> dict[str, set[str]]:
    """Turn a filter's values into UUID stems, by type. What is no id names nothing."""
    given = [each for each in map(reference, texts) if each]
    by_type: dict[str, set[str]] = {name: set() for name in types.TYPES}
    for each in given:
        for name in [each.type.name] if each.type else types.TYPES:
            by_type[name].update(filter(None, [each.id.stem]))
    for holder in resolve(caller, [r for r in given if r.id.stem is None]).values():
        by_type[holder.resource_type].add(holder.resource_id)
    return by_type


def unsolicited(
    caller: Caller, kind: base.ResourceType, resources: Iterable[base.Resource]
) -> set[str]:
    """Return what was only offered to the project, and has no tag of the project's.

    These go by UUID alone: an EC2 id could be one that it knows for something else.
    """
    offered = {each.id for each in resources if each.standing is Standing.OFFERED}
    return offered and offered - caller.tagged(kind.name, offered)


def live(
    caller: Caller, holders: Collection[Holder], all_projects: bool
) -> set[Holder]:
    """Return the holders whose resources exist and are still their projects' to tag."""
    by_type = collections.defaultdict(list)
    for holder in holders:
        by_type[types.TYPES[holder.resource_type]].append(holder)
    answers = side_by_side.ask(
        caller, by_type, lambda each: _live(caller, each, by_type[each], all_projects)
    )
    return set().union(*answers)


def _live(
    caller: Caller,
    each_type: base.ResourceType,
    holders: Collection[Holder],
    all_projects: bool,
) -> set[Holder]:
    uuids = {holder.resource_id for holder in holders}
    found = {each.id: each for each in each_type.find(caller, uuids, all_projects)}
    alive = set()
    for holder in holders:
        if not (resource := found.get(holder.resource_id)):
            continue
        # No service tells an admin what is shared with a third project.
        own = holder.project_id == caller.project_id
        shared = resource.shared if own else each_type.can_be_shared
        if shared or resource.owner == holder.project_id:
            alive.add(holder)
    return alive


def _resolve_type(
    caller: Caller,
    each_type: base.ResourceType,
    wanted: Sequence[Reference],
    all_projects: bool,
) -> dict[Reference, Holder]:
    short_ids = [each.id.given for each in wanted if each.id.stem is None]
    meanings = _meanings(caller, each_type, short_ids) if short_ids else {}
    stems_by_reference = {
        each: [each.id.stem] if each.id.stem else meanings.get(each.id.given, [])
        for each in wanted
    }
    all_stems = {stem for some in stems_by_reference.values() for stem in some}
    resources = list(each_type.find(caller, all_stems, all_projects))
    by_uuid_only = unsolicited(caller, each_type, resources)
    by_stem = collections.defaultdict(set)
    for resource in resources:
        if project_id := tag_project(caller, resource, all_projects):
            holder = Holder(project_id, each_type.name, resource.id)
            for stem in ids.stems_of(resource.id):
                by_stem[stem].add((resource.standing, holder))
    found = {}
    for each, its_stems in stems_by_reference.items():
        matches = sorted(
            (standing, holder)
            for standing, holder in set().union(*(by_stem[s] for s in its_stems))
            if not (each.id.prefix and holder.resource_id in by_uuid_only)
        )
        nearest = [holder for standing, holder in matches if standing == matches[0][0]]
        if len(nearest) > 1:
            raise errors.AmbiguousId(each.id.given, [h.resource_id for h in nearest])
        if nearest:
            found[each] = nearest[0]
    return found


def _meanings(
    caller: Caller, each_type: base.ResourceType, short_ids: Collection[str]
) -> dict[str, list[str]]:
    meanings = each_type.find_short_ids(caller, short_ids)
    for alias, uuid in caller.aliases.find(short_ids).items():
        meanings.setdefault(alias, []).append(uuid)
    return meanings
