"""Tags that pass from one resource to another."""

import collections
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from nova_tags.client import api, bulk, exceptions, type_names
from nova_tags.model import errors, rules

# The ids of those that each resource inherits from, by its id.
Parents = Mapping[str, Sequence[str]]

# A parent's type comes before its children's.
CHILD_TYPES = ('volume', 'network-interface', 'snapshot')


def user_tags(tags: Mapping[str, str], keys: Collection[str] = ()) -> dict[str, str]:
    """Return the tags that can be passed on: all of them, or those of these keys."""
    return {
        key: value
        for key, value in tags.items()
        if not rules.is_reserved(key) and (not keys or key in keys)
    }


def find_parents(
    connection: Any,
    child_types: Collection[str] = CHILD_TYPES,
    all_projects: bool = False,
) -> Parents:
    """Ask Cinder and Neutron, through an openstacksdk Connection."""
    parents = {}
    has_cinder = connection.has_service('block-storage')
    if 'network-interface' in child_types:
        scope = {} if all_projects else {'project_id': connection.current_project_id}
        for port in connection.network.ports(fields=['id', 'device_id'], **scope):
            parents[port.id] = [port.device_id]
    if 'volume' in child_types and has_cinder:
        for volume in connection.block_storage.volumes(all_projects=all_projects):
            parents[volume.id] = [
                attachment['server_id'] for attachment in volume.attachments
            ]
    if 'snapshot' in child_types and has_cinder:
        for snapshot in connection.block_storage.snapshots(all_projects=all_projects):
            parents[snapshot.id] = [snapshot.volume_id]
    return parents


def plan(
    client: api.Client,
    parents: Parents,
    child_types: Collection[str] = CHILD_TYPES,
    keys: Collection[str] = (),
) -> list[bulk.Step]:
    """Give each child the tags of its parents that it has no value for."""
    if others := set(child_types) - set(CHILD_TYPES):
        raise exceptions.InvalidInput(
            f'The type {errors.quoted(type_names.usual(min(others)))} inherits '
            f'nothing. Use: {type_names.listed(CHILD_TYPES)}'
        )
    needed = {'instance', *child_types}
    if 'snapshot' in child_types:
        needed.add('volume')
    order = ['instance', *CHILD_TYPES]
    resources = sorted(
        client.resources(sorted(needed)),
        key=lambda resource: order.index(resource.resource_type),
    )
    # By project too: a port can be on another project's server.
    inheritable: dict[tuple[str | None, str], dict[str, str]] = {}
    steps = []
    for resource in resources:
        project_id = resource.project_id
        gained: dict[str, str] = {}
        if resource.resource_type in child_types:
            parent_ids = parents.get(resource.resource_id, ())
            offers = (
                inheritable.get((project_id, parent_id), {}) for parent_id in parent_ids
            )
            gained, disputed = _agreed(offers, resource.tags)
            steps += bulk.plan_update([resource], gained)
            if disputed:
                names = ', '.join(map(errors.quoted, disputed))
                steps.append(
                    bulk.Step(resource, {}, f'its servers disagree on {names}')
                )
        inheritable[project_id, resource.resource_id] = user_tags(
            resource.tags | gained, keys
        )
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
