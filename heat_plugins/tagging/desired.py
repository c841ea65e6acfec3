"""The tags that a resource should have, from its template, groups and stacks."""

import collections
import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from heat.engine import function, resource

from heat_plugins.engine import nesting
from heat_plugins.engine.remote_parent import RemoteParent
from heat_plugins.tagging import schemas
from nova_tags.model import errors, heat, rules
from nova_tags.model.records import Tags

# Keys and values as a template gives them, which need not be text.
Pairs = list[tuple[Any, Any]]

# The parameter of a group's hidden template whose default is the group's ec2_tags.
GROUP_TAGS = 'nova_tags:ec2_tags'


class DesiredTags(NamedTuple):
    """All but the ``aws:`` tags."""

    # The resource's own tags come first, then the inherited ones.
    tags: Tags
    own: Tags
    # A message for each tag that was given but cannot be used.
    skipped: list[str]


def for_resource(subject: resource.Resource, own: Pairs) -> DesiredTags:
    """Merge a resource's own tags with those of its groups and stacks."""
    merged = _MergedTags()
    merged.add_pairs(own, 'tag')
    own_tags = dict(merged.tags)
    for stack in reversed(nesting.path(subject.stack)):
        merged.add_stack(stack)
    return DesiredTags(merged.tags, own_tags, merged.skipped)


def for_stack(stack: Any) -> Tags:
    """Return the tags that a stack gives to its resources."""
    merged = _MergedTags()
    merged.add_stack(stack)
    return merged.tags


def pairs(value: Any) -> Pairs:
    """Return the keys and values of a ``Tags`` or an ``ec2_tags`` property."""
    if isinstance(value, Mapping):
        return list(value.items())
    return [(tag[schemas.KEY], tag[schemas.VALUE]) for tag in value or []]


def known_pairs(subject: resource.Resource, property_name: str) -> Pairs:
    """Return as much of a property as is known before the stack is built."""
    try:
        given = pairs(subject.properties[property_name])
    except (ValueError, TypeError):
        # Heat reports a property of the wrong shape, once it can tell.
        return []
    written = subject.properties.data.get(property_name)
    if subject.stack.strict_validate and not any(function.dependencies(written)):
        return given
    # Keys still to come are blank, or alike in the part that is known.
    return list({str(key): (key, value) for key, value in given if key}.values())


def parse(given: Iterable[tuple[Any, Any]]) -> Tags:
    """Turn pairs into tags, or raise the TagError of the first invalid one."""
    tags: Tags = {}
    for raw_key, raw_value in given:
        key = _text(raw_key, 'A tag key')
        value = _text(raw_value, f'The value of tag {errors.quoted(key)}')
        if tags.setdefault(key, value) != value:
            raise errors.InvalidInput(
                f'The tag {errors.quoted(key)} is given twice, with different values'
            )
    if reserved := rules.Edit(tags).reserved_keys:
        raise errors.ReservedKey(reserved[0])
    return tags


class _MergedTags:
    """Collects tags. The first source of a key wins, and invalid tags are skipped."""

    def __init__(self) -> None:
        self.tags: Tags = {}
        self.skipped: list[str] = []

    def add_pairs(self, given: Pairs, noun: str) -> None:
        # Of two equal keys, stock Heat keeps the last.
        by_key = {str(key): (key, value) for key, value in given}
        for key, pair in by_key.items():
            self._add([pair], f'{noun} {errors.quoted(key)}')

    def add_stack(self, stack: Any) -> None:
        self.add_pairs(_group_tags(stack), "group's tag")
        self._add_labels(stack.tags)
        if parent := RemoteParent.of(stack):
            self.add_pairs(pairs(parent.tags), "parent stack's tag")

    def _add_labels(self, labels: Iterable[str]) -> None:
        by_key: dict[str, dict[str, heat.StackTag]] = collections.defaultdict(dict)
        for label in sorted(labels):
            if tag := heat.parse_stack_tag(label):
                by_key[tag.key][label] = tag
        for by_label in by_key.values():
            names = ' and '.join(map(errors.quoted, by_label))
            self._add(list(by_label.values()), f'stack tag {names}')

    def _add(self, given: Pairs, description: str) -> None:
        """Add one key, for which ``given`` may have several values."""
        raw_key = given[0][0]
        try:
            if _text(raw_key, 'A tag key') not in self.tags:
                tag = parse(given)
                rules.check_count([*self.tags, *tag])
                self.tags |= tag
        except errors.TagError as error:
            self.skipped.append(f'skipping the {description}. {error}')


def _group_tags(stack: Any) -> Pairs:
    parameter = (stack.t.t.get('parameters') or {}).get(GROUP_TAGS) or {}
    given = parameter.get('default')
    return pairs(given) if isinstance(given, Mapping) else []


def _text(value: Any, subject: str) -> str:
    if value is None or isinstance(value, str):
        return value or ''
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    raise errors.InvalidInput(f'{subject} must be text, not a list or a map')
