"""Repairs of what breaks tag policies, where there is just one way."""

import collections
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from nova_tags.client import api, bulk, records
from nova_tags.model import errors


class Filters(NamedTuple):
    """What is checked, and against what: the arguments of ``Client.compliance``."""

    resource_type: api.Values = None
    resource_id: api.Values = None
    policy: api.Values = None
    draft: api.Policy | None = None


class Plan(NamedTuple):
    filters: Filters
    violations: list[records.Violation]
    # One for each repair, so that one which is refused holds up no other.
    steps: list[bulk.Step]


class Outcome(NamedTuple):
    violation: records.Violation
    is_repaired: bool
    # Why the repair that it has is not made.
    problem: str | None = None


def plan(client: api.Client, filters: Filters) -> Plan:
    # Tags first: a step is then refused if they change after they were checked.
    found = client.resources(
        filters.resource_type,
        resource_id=filters.resource_id,
    )
    resources = {resource.resource_id: resource for resource in found}
    violations = check(client, filters)
    repairable = collections.defaultdict(list)
    for violation in violations:
        if violation.repair:
            repairable[violation.resource_id].append(violation)
            # One that was created after the listing.
            resources.setdefault(violation.resource_id, _untagged(violation))
    steps = [
        step
        for resource_id, of_resource in repairable.items()
        for step in _steps(resources[resource_id], of_resource)
    ]
    return Plan(filters, violations, steps)


def check(client: api.Client, filters: Filters) -> list[records.Violation]:
    return list(client.compliance(**filters._asdict()))


def expected_outcomes(planned: Plan) -> list[Outcome]:
    """Return what the steps are to do for each violation."""
    steps = {
        (step.resource.resource_id, frozenset(step.changes.items())): step
        for step in planned.steps
    }
    return [_outcome(violation, steps) for violation in planned.violations]


def apply(
    client: api.Client, planned: Plan, advance: bulk.Progress | None = None
) -> list[Outcome]:
    """Apply the steps, and return what is repaired and what a new check still finds."""
    if not planned.steps:
        return expected_outcomes(planned)
    applied = planned._replace(steps=bulk.apply(client, planned.steps, advance))
    expected = {
        _identity(outcome.violation): outcome for outcome in expected_outcomes(applied)
    }
    remaining = {
        _identity(violation): violation for violation in check(client, planned.filters)
    }
    outcomes = [
        outcome
        for identity, outcome in expected.items()
        if outcome.is_repaired and identity not in remaining
    ]
    for identity, violation in remaining.items():
        problem = expected[identity].problem if identity in expected else None
        outcomes.append(Outcome(violation, False, problem))
    return outcomes


def _untagged(violation: records.Violation) -> records.Resource:
    return records.Resource(
        violation.resource_type,
        violation.resource_id,
        violation.ec2_id,
        violation.name,
        tags={},
    )


def _steps(
    resource: records.Resource, found: Iterable[records.Violation]
) -> list[bulk.Step]:
    # Several policies can ask for one repair.
    repairs = {
        frozenset(violation.repair.items()): violation.repair
        for violation in found
        if violation.repair
    }
    repairs_by_key = collections.Counter(
        key for repair in repairs.values() for key in repair
    )
    steps = []
    for repair in repairs.values():
        problem = None
        if disputed := [key for key in repair if repairs_by_key[key] > 1]:
            problem = f'the policies disagree on {errors.quoted(disputed[0])}'
        steps.append(bulk.Step(resource, repair, problem))
    return steps


def _outcome(violation: records.Violation, steps: Mapping[Any, bulk.Step]) -> Outcome:
    if not violation.repair:
        return Outcome(violation, False)
    step = steps[violation.resource_id, frozenset(violation.repair.items())]
    return Outcome(violation, not step.problem, step.problem)


def _identity(violation: records.Violation) -> tuple[str, ...]:
    return violation.resource_id, violation.policy, violation.key, violation.message
