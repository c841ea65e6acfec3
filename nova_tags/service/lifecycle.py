"""Shows users what expiry and schedules will do and have done, and renews servers."""

from collections.abc import Iterable
from typing import NamedTuple

from nova_tags.model import (
    compliance,
    errors,
    expiry,
    lifecycle,
    nova_rules,
    paging,
    request_budget,
    resource_types,
    rules,
    times,
)
from nova_tags.model.lifecycle import Step, TakenStep
from nova_tags.model.policies import Policy, PolicyIndex
from nova_tags.model.records import ResourceKey
from nova_tags.providers import lookup
from nova_tags.providers.caller import Caller
from nova_tags.providers.lookup import Reference
from nova_tags.service import policy_gaps
from nova_tags.service.access import Access
from nova_tags.service.job_runs import JobRuns
from nova_tags.service.lifecycle_plans import Planner
from nova_tags.service.tags import TagService
from nova_tags.store.policies import PolicyStore
from nova_tags.store.steps import StepStore
from nova_tags.store.tags import TagStore


class Guarded(NamedTuple):
    resource: ResourceKey
    name: str | None
    policy: Policy
    deny: list[str]


class LifecycleService:
    def __init__(
        self,
        access: Access,
        policies: PolicyStore,
        planner: Planner,
        steps: StepStore,
        tags: TagService,
        jobs: JobRuns,
        tag_store: TagStore,
    ) -> None:
        self._tag_store = tag_store
        self._access = access
        self._policies = policies
        self._planner = planner
        self._steps = steps
        self._tags = tags
        self._jobs = jobs

    def coming(
        self, caller: Caller, draft: Policy | None, server_id: str | None = None
    ) -> tuple[list[Step], list[str]]:
        """Return the steps of a draft or else of the stored policies, and warnings."""
        self._require_read(caller)
        project_id, stored = caller.scope.project_id, self._stored(caller)
        enforced = compliance.enforced(stored)
        audited = [policy for policy in stored if policy not in enforced]
        groups: Iterable[list[Policy]] = [[draft]] if draft else [enforced, audited]
        steps: list[Step] = []
        for policies in groups:
            guarding = PolicyIndex({*enforced, *policies})
            found = self._planner.steps(
                PolicyIndex(policies), guarding, project_id, server_id
            )
            steps += request_budget.throttled(found)
        steps.sort(key=lambda step: (step.due_at, step.server.resource))
        return steps, list(policy_gaps.idle_jobs(enforced, self._jobs.running()))

    def guarded(self, caller: Caller, draft: Policy | None) -> list[Guarded]:
        """Return what a draft, or else the stored policies of either mode, guard."""
        self._access.require_read(caller)
        policies = PolicyIndex([draft] if draft else self._stored(caller))
        keys = {
            key
            for policy in policies.all
            for guard in policy.guards
            for key in guard.match.keys
        }
        if not keys:
            return []
        tagged = self._tag_store.with_keys(
            caller.scope.project_id, resource_types.guardable(), keys
        )
        found = [
            (resource, policy, guard.deny)
            for resource, tags in request_budget.throttled(tagged)
            for policy in policies.of(resource.project_id)
            if policy.binds(resource.project_id)
            and policy.covers(resource.resource_type)
            for guard in policy.guards
            if guard.match.matches(tags)
        ]
        alive = lookup.live(caller, {resource for resource, _, _ in found})
        names = lookup.names(caller, alive)
        return [
            Guarded(resource, names.get(resource), policy, deny)
            for resource, policy, deny in found
            if resource in alive
        ]

    def taken(
        self, caller: Caller, marker: str | None, limit: int
    ) -> tuple[list[TakenStep], str | None]:
        self._require_read(caller)
        (after_id,) = paging.decode(marker, 1) if marker else [None]
        found = self._steps.latest(caller.scope.project_id, after_id, limit + 1)
        return paging.take(found, limit, lambda step: [step.id])

    def renew(self, caller: Caller, reference: Reference) -> tuple[ResourceKey, str]:
        """Move a server's date as far ahead as its policy allows."""
        server, tags = self._tags.show(caller, reference)
        stored = self._policies.read([server.project_id])
        found = lifecycle.expiry_rule(
            compliance.enforced(stored), server.project_id, tags
        )
        if not found:
            raise errors.InvalidInput(
                'No enforced tag policy makes this server expire.'
            )
        _, rule = found
        date = expiry.text(rule.latest_date(times.now()))
        self._tags.change(caller, [reference], rules.Edit({expiry.KEY: date}))
        return server, date

    def _stored(self, caller: Caller) -> list[Policy]:
        if (project_id := caller.scope.project_id) is None:
            return self._policies.read(None)
        return [
            policy
            for policy in self._policies.read([project_id])
            if policy.binds(project_id)
        ]

    def _require_read(self, caller: Caller) -> None:
        self._access.require_read(caller)
        self._access.require(caller, nova_rules.LIST_SERVERS)
