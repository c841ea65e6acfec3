"""Tags that pass from one resource to another, once."""

from collections.abc import Collection, Mapping

from nova_tags.client import api, bulk, exceptions, type_names
from nova_tags.model import errors, inheritance, resource_types


def user_tags(tags: Mapping[str, str], keys: Collection[str] = ()) -> dict[str, str]:
    """Return the tags that can be passed on: all of them, or those of these keys."""
    return inheritance.offer([tags], keys or None).tags


def plan(
    client: api.Client,
    child_types: Collection[str] | None = None,
    keys: Collection[str] = (),
) -> list[bulk.Step]:
    """Give each child the tags of its parents that it has no value for."""
    inheriting = resource_types.children()
    child_types = child_types or inheriting
    if others := set(child_types) - set(inheriting):
        raise exceptions.InvalidInput(
            f'The type {errors.quoted(type_names.usual(min(others)))} inherits '
            f'nothing. Use: {type_names.listed(inheriting)}'
        )
    needed = {
        *child_types,
        *(resource_types.ancestors(name)[0] for name in child_types),
    }
    parents_first = sorted(
        client.resources(sorted(needed)),
        key=lambda resource: len(resource_types.ancestors(resource.resource_type)),
    )
    # By project too: a port can be on another project's server.
    held: dict[tuple[str | None, str], dict[str, str]] = {}
    steps = []
    for resource in parents_first:
        project_id, gained = resource.project_id, {}
        if resource.resource_type in child_types:
            parents = [held.get((project_id, uuid), {}) for uuid in resource.parent_ids]
            offer = inheritance.offer(parents, keys or None)
            gained = {
                key: value
                for key, value in offer.tags.items()
                if key not in resource.tags
            }
            steps += bulk.plan_update([resource], gained)
            if disputed := [key for key in offer.disputed if key not in resource.tags]:
                names = ', '.join(map(errors.quoted, disputed))
                steps.append(
                    bulk.Step(resource, {}, f'its servers disagree on {names}')
                )
        held[project_id, resource.resource_id] = resource.tags | gained
    return steps
