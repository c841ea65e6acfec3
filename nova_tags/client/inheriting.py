"""Tags that pass from one resource to another."""

import collections
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from nova_tags.client import api, bulk
from nova_tags.model import errors, rules

# The ids of those that each resource inherits from, by its id.
Parents = Mapping[str, Sequence[str]]

# A parent's type comes before its heirs'.
HEIR_TYPES = ('volume', 'network-interface', 'snapshot')


def user_tags(tags: Mapping[str, str], keys: Collection[str] = ()) -> dict[str, str]:
    """Return the tags that can be passed on: all of them, or those of these keys."""
    return {
        key: value
        for key, value in tags.items()
        if not rules.is_reserved(key) and (not keys or key in keys)
    }


def find_parents(connection: Any, heir_types: Collection[str] = HEIR_TYPES) -> Parents:
    """Ask Cinder and Neutron, through an openstacksdk Connection."""
    parents = {}
    has_cinder = connection.has_service('block-storage')
    if 'network-interface' in heir_types:
        for port in connection.network.ports(
            project_id=connection.current_project_id, fields=['id', 'device_id']
        ):
            parents[port.id] = [port.device_id]
    if 'volume' in heir_types and has_cinder:
        for volume in connection.block_storage.volumes():
            parents[volume.id] = [each['server_id'] for each in volume.attachments]
    if 'snapshot' in heir_types and has_cinder:
        for snapshot in connection.block_storage.snapshots():
            parents[snapshot.id] = [snapshot.volume_id]
    return parents


def plan(
    client: api.Client,
    parents: Parents,
    heir_types: Collection[str] = HEIR_TYPES,
    keys: Collection[str] = (),
) -> list[bulk.Step]:
    """Give each heir the tags of its parents that it has no value for."""
    if others := set(heir_types) - set(HEIR_TYPES):
        raise errors.InvalidInput(
            f'The type {errors.quoted(min(others))} inherits nothing. '
            f'Use: {", ".join(HEIR_TYPES)}'
        )
    kinds = ['instance', *HEIR_TYPES]
    needed = {'instance', *heir_types, *['volume'] * ('snapshot' in heir_types)}
    resources = sorted(
        client.resources(sorted(needed)), key=lambda r: kinds.index(r.resource_type)
    )
    to_pass_on: dict[str, dict[str, str]] = {}
    steps = []
    for each in resources:
        gained: dict[str, str] = {}
        if each.resource_type in heir_types:
            offers = (to_pass_on.get(p, {}) for p in parents.get(each.resource_id, ()))
            gained, disputed = _agreed(offers, each.tags)
            steps += bulk.plan_update([each], gained)
            if disputed:
                names = ', '.join(map(errors.quoted, disputed))
                steps.append(bulk.Step(each, {}, f'its servers disagree on {names}'))
        to_pass_on[each.resource_id] = user_tags(each.tags | gained, keys)
    return steps


def _agreed(
    offers: Iterable[Mapping[str, str]], held: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """Return the new tags that have one value on offer, and the keys that have more."""
    values = collections.defaultdict(set)
    for offer in offers:
        for key, value in offer.items():
            if key not in held:
                values[key].add(value)
    agreed = {key: min(found) for key, found in values.items() if len(found) == 1}
    return agreed, [key for key in values if key not in agreed]
