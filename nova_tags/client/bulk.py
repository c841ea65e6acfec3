"""Changes to many resources: planned first, so they can be shown, then applied."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from nova_tags.client import api, exceptions, records, selection
from nova_tags.model import paging, patterns, rules

# The steps between two reports of progress.
BATCH_SIZE = 500
# As many as keep a URL under the 4 KiB that uWSGI takes by default.
IDS_PER_QUERY = 50

# Is told how many more steps are done.
Progress = Callable[[int], object]


class Step(NamedTuple):
    resource: records.Resource
    # New values by key; None removes the tag.
    changes: Mapping[str, str | None]
    # Why the step is not, or could not be, applied.
    problem: str | None = None


def plan_update(
    resources: Iterable[records.Resource],
    tags: Mapping[str, str | None],
    only_where: Mapping[str, Collection[str]] | None = None,
) -> list[Step]:
    """Leave out what is already as wanted, so that a second run does the rest.

    A key in ``only_where`` changes only where it has one of those values.
    """
    steps = []
    for resource in resources:
        changes = {
            key: value for key, value in tags.items() if resource.tags.get(key) != value
        }
        for key, values in (only_where or {}).items():
            if resource.tags.get(key) not in values:
                changes.pop(key, None)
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
    return _with_problems(client.preview, steps)


def apply(
    client: api.Client, steps: Iterable[Step], advance: Progress | None = None
) -> list[Step]:
    """Apply the steps, and return each with its problem, if it had one.

    A step is made whole or not at all, and only if the tags concerned are still as
    they were planned from.
    """
    done = []
    for batch in paging.batches(steps, BATCH_SIZE):
        done += _with_problems(client.update_each, batch)
        if advance:
            advance(len(batch))
    return done


def _with_problems(
    send: Callable[[Iterable[api.Update]], Mapping[int, Sequence[str]]],
    steps: Sequence[Step],
) -> list[Step]:
    positions = [index for index, step in enumerate(steps) if not step.problem]
    checked = list(steps)
    for index, messages in send(_update(steps[at]) for at in positions).items():
        position = positions[index]
        checked[position] = steps[position]._replace(problem=' '.join(messages))
    return checked


def _update(step: Step) -> api.Update:
    resource = step.resource
    expected = {key: resource.tags.get(key) for key in step.changes}
    return resource.resource_type, resource.resource_id, step.changes, expected
