"""Changes to many resources: planned first, so they can be shown, then applied."""

import collections
import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from nova_tags.client import api, exceptions, records, selection
from nova_tags.model import errors, paging, patterns, rules

# Small enough for Nova's limit on a request's size, beside a full set of tags.
BATCH_SIZE = 200
_POLICY_REASONS = (errors.PolicyViolation.reason, errors.ProtectedKey.reason)

# Is told how many more steps are done.
Progress = Callable[[int], object]


class Step(NamedTuple):
    resource: records.Resource
    # New values by key; None removes the tag.
    changes: Mapping[str, str | None]
    # Why the step is not, or could not be, applied.
    problem: str | None = None


def plan_update(
    resources: Iterable[records.Resource], tags: Mapping[str, str | None]
) -> list[Step]:
    """Leave out what is already as wanted, so that a second run does the rest."""
    steps = []
    for resource in resources:
        changes = {
            key: value for key, value in tags.items() if resource.tags.get(key) != value
        }
        if changes:
            steps.append(Step(resource, changes))
    return steps


def plan_clear(resources: Iterable[records.Resource]) -> list[Step]:
    steps = (
        Step(
            resource, {key: None for key in resource.tags if not rules.is_reserved(key)}
        )
        for resource in resources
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
    with exceptions.translate_model_errors():
        rules.check_tag(target, new_value or '')
    selector = selection.Selector(
        {key: '*' if value is None else patterns.escape(value)}
    )
    steps = []
    for resource in client.resources(resource_type, selector):
        # The API selects first and reads after, and the tag may have changed between.
        if key not in resource.tags or value not in (None, resource.tags[key]):
            changes = {key: None, target: new_value or value}
            steps.append(Step(resource, changes, 'its tag was changed meanwhile'))
            continue
        wanted = resource.tags[key] if new_value is None else new_value
        problem = None
        if (
            target != key
            and resource.tags.get(target, wanted) != wanted
            and not overwrite
        ):
            problem = f'it already has {target}={resource.tags[target]}'
        if (target, wanted) != (key, resource.tags[key]):
            steps.append(Step(resource, {key: None, target: wanted}, problem))
    return steps


def dry_run(client: api.Client, steps: Sequence[Step]) -> list[Step]:
    """Return the steps, each with what the cloud would refuse it for, if anything."""
    positions = [index for index, step in enumerate(steps) if not step.problem]
    updates = (
        (step.resource.resource_type, step.resource.resource_id, step.changes)
        for step in steps
        if not step.problem
    )
    checked = list(steps)
    for index, messages in client.preview(updates).items():
        position = positions[index]
        checked[position] = steps[position]._replace(problem=' '.join(messages))
    return checked


def apply(
    client: api.Client, steps: Iterable[Step], advance: Progress | None = None
) -> list[Step]:
    """Apply the steps, and return each with its problem, if it had one.

    A resource changes whole or not at all, and only if the tags concerned are still as
    they were planned from.
    """
    by_request = collections.defaultdict(list)
    done = []
    for step in steps:
        if step.problem:
            done.append(step)
        else:
            request = tuple(step.changes.items()), tuple(_expected(step).items())
            by_request[request].append(step)
    if advance and done:
        advance(len(done))
    for group in by_request.values():
        for batch in paging.batches(group, BATCH_SIZE):
            done += _apply_batch(client, batch)
            if advance:
                advance(len(batch))
    return done


def _expected(step: Step) -> dict[str, str | None]:
    return {key: step.resource.tags.get(key) for key in step.changes}


def _apply_batch(client: api.Client, batch: list[Step]) -> list[Step]:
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
        if error.reason in _POLICY_REASONS and (done := _apply_allowed(client, batch)):
            return done
        if error.status in (401, 403):
            raise
        if len(batch) == 1:
            return [batch[0]._replace(problem=str(error))]
        # One resource that is full, gone or changed must not hold up the others.
        middle = len(batch) // 2
        return _apply_batch(client, batch[:middle]) + _apply_batch(
            client, batch[middle:]
        )
    return batch


def _apply_allowed(client: api.Client, batch: list[Step]) -> list[Step] | None:
    """Apply the steps that policies allow; None if they are not what is in the way."""
    with contextlib.suppress(exceptions.Refused):
        batch = dry_run(client, batch)
    if not (refused := [step for step in batch if step.problem]):
        return None
    allowed = [step for step in batch if not step.problem]
    return refused + (_apply_batch(client, allowed) if allowed else [])
