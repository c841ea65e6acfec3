"""Mending what breaks tag policies, where there is just one way to."""

import collections
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from nova_tags.client import api, bulk, records
from nova_tags.model import errors


class Scope(NamedTuple):
    """What is checked, and against what: the arguments of ``Client.compliance``."""

    resource_type: api.Values = None
    resource_id: api.Values = None
    policy: api.Values = None
    all_projects: bool = False
    draft: api.Policy | None = None


class Plan(NamedTuple):
    scope: Scope
    violations: list[records.Violation]
    steps: list[bulk.Step]


class Outcome(NamedTuple):
    violation: records.Violation
    is_mended: bool
    # Why the repair that it has is not made.
    problem: str | None = None


def plan(client: api.Client, scope: Scope) -> Plan:
    # Tags first: a step is then refused if they change after they were judged.
    resources = {
        each.resource_id: each
        for each in client.resources(
            scope.resource_type,
            resource_id=scope.resource_id,
            all_projects=scope.all_projects,
        )
    }
    violations = list(client.compliance(*scope))
    repairable = collections.defaultdict(list)
    for each in violations:
        if each.repair:
            repairable[each.resource_id].append(each)
    steps = []
    for resource_id, found in repairable.items():
        newcomer = api.Resource(*found[0][:3], found[0].name, {})
        steps.append(_step(resources.get(resource_id, newcomer), found))
    return Plan(scope, violations, steps)


def foresee(planned: Plan) -> list[Outcome]:
    """Return what the steps are to do for each violation."""
    steps = {step.resource.resource_id: step for step in planned.steps}
    return [_outcome(each, steps) for each in planned.violations]


def apply(
    client: api.Client, planned: Plan, advance: Callable[[int], object] = int
) -> list[Outcome]:
    """Take the steps, and return what is mended and what a new check still finds."""
    if not planned.steps:
        return foresee(planned)
    taken = planned._replace(steps=bulk.apply(client, planned.steps, advance))
    outcomes = {_identity(each.violation): each for each in foresee(taken)}
    left = {_identity(each): each for each in client.compliance(*planned.scope)}
    problems = {name: each.problem for name, each in outcomes.items()}
    return [
        *(
            each
            for name, each in outcomes.items()
            if each.is_mended and name not in left
        ),
        *(Outcome(each, False, problems.get(name)) for name, each in left.items()),
    ]


def _step(resource: api.Resource, found: Iterable[records.Violation]) -> bulk.Step:
    repairs = [each.repair or {} for each in found]
    wanted = collections.defaultdict(set)
    for repair in repairs:
        for key, value in repair.items():
            wanted[key].add(value)
    changes = {
        key: value
        for repair in repairs
        if all(len(wanted[key]) == 1 for key in repair)
        for key, value in repair.items()
    }
    return bulk.Step(resource, changes, None if changes else 'the repairs disagree')


def _outcome(violation: records.Violation, steps: Mapping[str, bulk.Step]) -> Outcome:
    if not violation.repair:
        return Outcome(violation, False)
    step = steps[violation.resource_id]
    if not violation.repair.items() <= step.changes.items():
        key = errors.quoted(violation.key)
        return Outcome(violation, False, f'the policies disagree on {key}')
    return Outcome(violation, not step.problem, step.problem)


def _identity(violation: records.Violation) -> tuple[str, ...]:
    return violation.resource_id, violation.policy, violation.key, violation.message
