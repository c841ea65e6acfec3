"""The tags that a resource should have, from its template, groups and stacks."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from heat.engine import function, resource

from heat_plugins.engine import nesting
from heat_plugins.engine.remote_parent import RemoteParent
from nova_tags.model import heat_tags
from nova_tags.model.records import Tags

# The parameter of a group's hidden template whose default is the group's ec2_tags.
GROUP_TAGS = 'nova_tags:ec2_tags'


class DesiredTags(NamedTuple):
    """All but the ``aws:`` tags."""

    # The resource's own tags come first, then the inherited ones.
    tags: Tags
    own: Tags
    # A message for each tag that was given but cannot be used.
    skipped: list[str]


def for_resource(heat_resource: resource.Resource, own: heat_tags.Pairs) -> DesiredTags:
    """Merge a resource's own tags with those of its groups and stacks."""
    merged = heat_tags.MergedTags()
    merged.add_pairs(own)
    own_tags = dict(merged.tags)
    for stack in reversed(nesting.path(heat_resource.stack)):
        _add_stack(merged, stack)
    messages = [
        f'skipping the {tag.description}. {tag.reason}' for tag in merged.skipped
    ]
    return DesiredTags(merged.tags, own_tags, messages)


def for_stack(stack: Any) -> Tags:
    """Return the tags that a stack gives to its resources."""
    merged = heat_tags.MergedTags()
    _add_stack(merged, stack)
    return merged.tags


def known_pairs(
    heat_resource: resource.Resource, property_name: str
) -> heat_tags.Pairs:
    """Return as much of a property as is known before the stack is built."""
    try:
        given = heat_tags.pairs(heat_resource.properties[property_name])
    except (ValueError, TypeError):
        # Heat reports a property of the wrong shape, once it can tell.
        return []
    written = heat_resource.properties.data.get(property_name)
    if heat_resource.stack.strict_validate and not any(function.dependencies(written)):
        return given
    # Keys still to come are blank, or alike in the part that is known.
    return list({str(key): (key, value) for key, value in given if key}.values())


def _add_stack(merged: heat_tags.MergedTags, stack: Any) -> None:
    merged.add_pairs(_group_tags(stack), "group's tag")
    merged.add_stack_tags(stack.tags)
    if parent := RemoteParent.of(stack):
        merged.add_pairs(heat_tags.pairs(parent.tags), "parent stack's tag")


def _group_tags(stack: Any) -> heat_tags.Pairs:
    parameter = (stack.t.t.get('parameters') or {}).get(GROUP_TAGS) or {}
    given = parameter.get('default')
    return heat_tags.pairs(given) if isinstance(given, Mapping) else []
