"""The only code that touches Heat's private names. ``contract`` lists each of them."""

import copy
import functools
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from heat.engine import resource, rsrc_defn


def add_event(heat_resource: resource.Resource, reason: str) -> None:
    heat_resource._add_event(heat_resource.action, heat_resource.status, reason)


def in_dependency_order(stack: Any) -> Iterable[resource.Resource]:
    return stack._explicit_dependencies()


def load_row(heat_resource: resource.Resource, row: Any) -> None:
    heat_resource._load_data(row)


def has_loaded_data(heat_resource: resource.Resource) -> bool:
    """Unlike ``data()``, this never asks the database."""
    return bool(heat_resource._data)


def parsed_properties(definition: rsrc_defn.ResourceDefinition) -> Any:
    return definition._properties


def parsed_metadata(definition: rsrc_defn.ResourceDefinition) -> Any:
    return definition._metadata


def with_properties(
    definition: rsrc_defn.ResourceDefinition, properties: Mapping[str, Any]
) -> rsrc_defn.ResourceDefinition:
    """Return a copy that has forgotten what it worked out from the old properties."""
    changed = copy.copy(definition)
    changed._properties = properties
    changed._dep_names = changed._all_dep_attrs = changed._rendering = None
    return changed


def member_names(group: resource.Resource, size: int | None = None) -> Iterator[str]:
    return group._resource_names(size)


def removed_names(group: resource.Resource) -> Collection[str]:
    return group._name_skiplist()


def batches(
    group: resource.Resource, size: int, batch_size: int, min_in_service: int
) -> Iterable[tuple[int, int]]:
    """Return each step of a rolling update: the group's size, and how many change."""
    return group._get_batches(group.get_size(), size, batch_size, min_in_service)


def member_tags(group: resource.Resource) -> list[dict[str, Any]]:
    return group._tags()


def member_outputs(group: resource.Resource, template: Any) -> Iterable[Any]:
    """Return the outputs that an instance group needs of its CFN template."""
    attribute, reference = (
        functools.partial(template.functions[name], None, name)
        for name in ('Fn::GetAtt', 'Ref')
    )
    names = list(template.t[template.RESOURCES])
    return group._nested_output_defns(names, attribute, reference)


def internal_ports(server: resource.Resource) -> list[str]:
    """Return the ports that Heat itself has made for a server or a container."""
    return [port['id'] for port in server._data_get_ports()]


def handle_of(wait_condition: Any) -> Any:
    return wait_condition._get_handle_resource()


def user_of(access_key: resource.Resource) -> Any:
    return access_key._get_user()


def user_id(user: resource.Resource) -> Any:
    return user._get_user_id()
