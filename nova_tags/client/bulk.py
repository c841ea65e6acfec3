"""Changes to many resources: planned first, so they can be shown, then applied."""

import collections
import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from nova_tags.client import api, exceptions, selection
from nova_tags.model import paging, patterns, rules

# Small enough for Nova's limit on a request's size, beside a full set of tags.
BATCH_SIZE = 200
# What a tag policy refuses with, the second for a protected tag.
_POLICY_REASONS = ('TagPolicyViolation', 'UnauthorizedOperation')


class Step(NamedTuple):
    resource: api.Resource
    # New values by key; None removes the tag.
    changes: Mapping[str, str | None]
    # Why the step is not, or could not be, taken.
    problem: str | None = None


def plan_update(
    resources: Iterable[api.Resource], tags: Mapping[str, str | None]
) -> list[Step]:
    """Leave out what is already as wanted, so that a second run does the rest."""
    steps = (
        Step(each, {k: v for k, v in tags.items() if each.tags.get(k) != v})
        for each in resources
    )
    return [step for step in steps if step.changes]


def plan_clear(resources: Iterable[api.Resource]) -> list[Step]:
    steps = (
        Step(each, {key: None for key in each.tags if not rules.is_reserved(key)})
        for each in resources
    )
    return [step for step in steps if step.changes]


def plan_rename(
    client: api.Client,
    key: str,
    value: str | None = None,
    new_key: str | None = None,
    new_value: str | None = None,
    resource_type: api.Values = None,
    overwrite: bool = False,
) -> list[Step]:
    """Rename a key, a value or both, wherever the tag is. Wildcards play no part."""
    target = key if new_key is None else new_key
    rules.check_tag(target, new_value or '')
    selector = selection.Selector(
        {key: '*' if value is None else patterns.escape(value)}
    )
    steps = []
    for each in client.resources(resource_type, selector):
        # The API selects first and reads after, and the tag may have changed between.
        if key not in each.tags or value not in (None, each.tags[key]):
            changes = {key: None, target: new_value or value}
            steps.append(Step(each, changes, 'its tag was changed meanwhile'))
            continue
        wanted = each.tags[key] if new_value is None else new_value
        problem = None
        if target != key and each.tags.get(target, wanted) != wanted and not overwrite:
            problem = f'it already has {target}={each.tags[target]}'
        if (target, wanted) != (key, each.tags[key]):
            steps.append(Step(each, {key: None, target: wanted}, problem))
    return steps


def foresee(client: api.Client, steps: Sequence[Step]) -> list[Step]:
    """Return the steps, each with what the cloud would refuse it for, if anything."""
    places = [place for place, step in enumerate(steps) if not step.problem]
    updates = ((*steps[place].resource[:2], steps[place].changes) for place in places)
    foreseen = list(steps)
    for index, messages in client.preview(updates).items():
        foreseen[places[index]] = steps[places[index]]._replace(
            problem=' '.join(messages)
        )
    return foreseen


def apply(
    client: api.Client, steps: Iterable[Step], advance: Callable[[int], object] = int
) -> list[Step]:
    """Take the steps, and return each with its problem, if it had one.

    A resource changes whole or not at all, and only if the tags concerned are still as
    they were planned from. ``advance`` is told how many more steps are done.
    """
    alike = collections.defaultdict(list)
    done = []
    for step in steps:
        if step.problem:
            done.append(step)
            advance(1)
        else:
            request = tuple(step.changes.items()), tuple(_expected(step).items())
            alike[request].append(step)
    for group in alike.values():
        for batch in paging.batches(group, BATCH_SIZE):
            done += _take(client, batch)
            advance(len(batch))
    return done


def _expected(step: Step) -> dict[str, str | None]:
    return {key: step.resource.tags.get(key) for key in step.changes}


def _take(client: api.Client, batch: list[Step]) -> list[Step]:
    changes = batch[0].changes
    try:
        client.change(
            [
                (step.resource.resource_type, step.resource.resource_id)
                for step in batch
            ],
            {key: value for key, value in changes.items() if value is not None},
            [key for key, value in changes.items() if value is None],
            expect=_expected(batch[0]),
        )
    except exceptions.Refused as error:
        if error.reason in _POLICY_REASONS and (sifted := _sift(client, batch)):
            return sifted
        if error.status in (401, 403):
            raise
        if len(batch) == 1:
            return [batch[0]._replace(problem=str(error))]
        # One resource that is full, gone or changed must not hold up the others.
        middle = len(batch) // 2
        return _take(client, batch[:middle]) + _take(client, batch[middle:])
    return batch


def _sift(client: api.Client, batch: list[Step]) -> list[Step] | None:
    """Take the steps that policies allow; None if they are not what is in the way."""
    with contextlib.suppress(exceptions.Refused):
        batch = foresee(client, batch)
    if not (refused := [step for step in batch if step.problem]):
        return None
    allowed = [step for step in batch if not step.problem]
    return refused + (_take(client, allowed) if allowed else [])
