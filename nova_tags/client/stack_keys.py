"""Warns of a change to a tag that Heat has set, since a stack update restores it."""

import collections
from collections.abc import Iterable

from nova_tags.client import api, bulk
from nova_tags.model import paging, patterns, protocol
from nova_tags.model.errors import quoted


def warnings(client: api.Client, steps: Iterable[bulk.Step]) -> list[str]:
    """The history tells which keys Heat has set: its writes name a service user."""
    # The resources of a group are alike, so one of each kind is asked about.
    samples = {}
    for step in steps:
        resource = step.resource
        if not step.problem and (stack := _stack_name(resource.tags)):
            for key in step.changes:
                kind = stack, resource.resource_type, key, resource.tags.get(key)
                samples[kind] = resource.resource_id
    # By key, and then by the resource's id.
    stacks: dict[str, dict[str, str]] = collections.defaultdict(dict)
    for (stack, _, key, _), resource_id in samples.items():
        stacks[key][resource_id] = stack
    return [
        f'Heat has set the tag {quoted(key)} for the stack {quoted(stack)}, so the '
        f'next stack update will put it back. Change the template or the '
        f"stack's tags instead."
        for key, stack_of in stacks.items()
        for stack in sorted(
            {stack_of[uuid] for uuid in _set_by_heat(client, key, stack_of)}
        )
    ]


def _stack_name(tags: dict[str, str]) -> str | None:
    return tags.get(protocol.ROOT_STACK_NAME) or tags.get(protocol.STACK_NAME)


def _set_by_heat(client: api.Client, key: str, resource_ids: Iterable[str]) -> set[str]:
    last_value: dict[str, str | None] = {}
    for batch in paging.batches(resource_ids, bulk.IDS_PER_QUERY):
        for change in client.history(batch, patterns.escape(key)):
            if change.service_user_id:
                last_value.setdefault(change.resource_id, change.after)
    return {
        resource_id for resource_id, value in last_value.items() if value is not None
    }
