"""Finds the servers that expiry and schedules concern, and their next steps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from nova_tags.backends import server_states
from nova_tags.model import (
    expiry,
    guards,
    ids,
    lifecycle,
    protocol,
    resource_types,
    times,
)
from nova_tags.model.errors import quoted
from nova_tags.model.expiry import Expiry
from nova_tags.model.lifecycle import Countdown, ServerState, Step, Switch, Time
from nova_tags.model.policies import ENFORCE, Policy, PolicyIndex
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.model.schedules import Schedule
from nova_tags.service.guards import Guards
from nova_tags.store import sources
from nova_tags.store.notices import NoticeStore
from nova_tags.store.policies import PolicyStore
from nova_tags.store.sources import SourceStore
from nova_tags.store.tags import TagStore

SERVER = resource_types.INSTANCE.name
IN_STACK = 'it belongs to a stack'
_LOCKED = 'it is locked'
_BEING_DELETED = 'Nova is deleting it'

Tagged = Sequence[tuple[ServerState, Tags]]


class ExpiryPlan(NamedTuple):
    server: ServerState
    policy: Policy
    rule: Expiry
    date: Time
    # False until the job has written the tag.
    has_date: bool
    spared: str | None = None
    countdown: Countdown | None = None
    notified_at: Time | None = None

    def times(self, now: Time) -> dict[str, Time]:
        stopped_at = self.countdown and self.countdown.stopped_at
        # One that was started again is stopped again, and has its whole grace again.
        is_stopped = stopped_at and (self.server.is_busy or not self.server.is_running)
        stopped = times.parse(stopped_at or '', 'stopped_at') if is_stopped else None
        return lifecycle.expiry_times(
            self.rule, self.date, self.notified_at, stopped, now
        )

    def due_step(self, now: Time) -> str | None:
        """Return the next step, if its time has come."""
        step, due_at = next(iter(self.times(now).items()), (None, now))
        return step if due_at <= now else None


class SchedulePlan(NamedTuple):
    server: ServerState
    policy: Policy
    rule: Schedule
    switch: Switch

    def times(self, now: Time) -> dict[str, Time]:
        return lifecycle.schedule_times(self.server, self.rule, self.switch, now)


class Planner:
    def __init__(
        self,
        policies: PolicyStore,
        tags: TagStore,
        source_store: SourceStore,
        notices: NoticeStore,
        guard_service: Guards,
    ) -> None:
        self._policies = policies
        self._tags = tags
        self._sources = source_store
        self._notices = notices
        self._guards = guard_service

    def enforced(self, project_id: str | None) -> PolicyIndex:
        stored = self._policies.read(None if project_id is None else [project_id])
        return PolicyIndex(policy for policy in stored if policy.mode == ENFORCE)

    def servers(
        self, project_id: str | None, rules: Iterable[Expiry | Schedule]
    ) -> Tagged:
        """Return the servers that may match these rules. A cell that is down raises."""
        if not (keys := {key for rule in rules for key in rule.match.keys}):
            return []
        keys |= {expiry.KEY, protocol.STACK_ID}
        live = {server.resource: server for server in server_states.live(project_id)}
        return [
            (live[resource], tags)
            for resource, tags in self._tags.with_keys(project_id, [SERVER], keys)
            if resource in live
        ]

    def reread(self, resource: ResourceKey) -> Tagged:
        """Return one server as it is now, or nothing if it is gone."""
        server = server_states.one(resource.resource_id)
        return [(server, self._tags.tags_of([resource])[resource])] if server else []

    def _in_scope(self, server_id: str, project_id: str | None) -> Tagged:
        owner = ids.is_plain_uuid(server_id) and server_states.owner(server_id)
        if not owner or project_id not in (None, owner):
            return []
        return self.reread(ResourceKey(owner, SERVER, server_id))

    def expiry_plans(
        self, policies: PolicyIndex, servers: Tagged, now: Time
    ) -> list[ExpiryPlan]:
        plans = []
        for server, tags in servers:
            project_id = server.resource.project_id
            if found := lifecycle.expiry_rule(
                policies.of(project_id), project_id, tags
            ):
                policy, rule = found
                has_date = bool(rule.valid_date(tags.get(expiry.KEY, ''), now))
                date = rule.date(tags, server.created_at, now)
                spared = IN_STACK if protocol.STACK_ID in tags else None
                plans.append(ExpiryPlan(server, policy, rule, date, has_date, spared))
        return plans

    def with_progress(self, plans: Sequence[ExpiryPlan]) -> list[ExpiryPlan]:
        """Add each countdown that still holds, and when its notice was given."""
        stored = self._sources.of_resources(
            sources.COUNTDOWN, [plan.server.resource for plan in plans]
        )
        countdowns = {}
        for plan in plans:
            document = stored.get(plan.server.resource)
            if document and document['terms'] == lifecycle.terms(
                plan.policy, plan.rule, plan.date
            ):
                countdowns[plan.server] = Countdown(**document)
        notice_ids = {
            server: countdown.id_of(server, lifecycle.NOTICE)
            for server, countdown in countdowns.items()
        }
        deliveries = self._notices.deliveries(list(notice_ids.values()))
        completed = []
        for plan in plans:
            delivery = deliveries.get(notice_ids.get(plan.server, ''))
            notified_at = delivery.given_at if delivery else None
            completed.append(
                plan._replace(
                    countdown=countdowns.get(plan.server), notified_at=notified_at
                )
            )
        return completed

    def schedule_plans(
        self,
        policies: PolicyIndex,
        servers: Tagged,
        switches: Mapping[ResourceKey, Switch],
    ) -> list[SchedulePlan]:
        plans = []
        for server, tags in servers:
            project_id = server.resource.project_id
            if found := lifecycle.schedule_rule(
                policies.of(project_id), project_id, tags
            ):
                plans.append(
                    SchedulePlan(
                        server, *found, switches.get(server.resource, Switch())
                    )
                )
        return plans

    def switches(self, servers: Tagged) -> dict[ResourceKey, Switch]:
        stored = self._sources.of_resources(
            sources.SWITCH, [server.resource for server, _ in servers]
        )
        return {resource: Switch(**document) for resource, document in stored.items()}

    def all_switches(self) -> dict[ResourceKey, Switch]:
        stored = self._sources.of_type(sources.SWITCH, SERVER)
        return {key: Switch(**source.document) for key, source in stored.items()}

    def reasons_to_spare(
        self,
        enforced: PolicyIndex,
        servers: Sequence[ServerState],
        actions: Sequence[str],
    ) -> dict[ResourceKey, str]:
        """Locks and guards hold for the agent, whatever its roles."""
        resources = [server.resource for server in servers]
        projects = {resource.project_id for resource in resources}
        policies = dict.fromkeys(
            policy for project_id in projects for policy in enforced.of(project_id)
        )
        reasons = {
            refusal.resource: f'the tag policy {quoted(refusal.policy.name)} guards it'
            for action in actions
            for refusal in self._guards.find(policies, action, resources)
        }
        for server in servers:
            if server.is_being_deleted:
                reasons[server.resource] = _BEING_DELETED
            elif server.is_locked:
                reasons[server.resource] = _LOCKED
        return reasons

    def steps(
        self,
        policies: PolicyIndex,
        enforced: PolicyIndex,
        project_id: str | None,
        server_id: str | None = None,
    ) -> Iterator[Step]:
        """Yield what these policies would do next, if they were enforced."""
        now = times.now()
        rules: list[Any] = [
            rule
            for policy in policies.all
            for rule in (*policy.expiry, *policy.schedules)
        ]
        if server_id is None or not rules:
            servers = self.servers(project_id, rules)
        else:
            servers = self._in_scope(server_id, project_id)
        plans = self.with_progress(self.expiry_plans(policies, servers, now))
        reasons = self.reasons_to_spare(
            enforced, [plan.server for plan in plans], [guards.STOP, guards.DELETE]
        )
        for plan in plans:
            spared = plan.spared or reasons.get(plan.server.resource)
            for name, due_at in plan.times(now).items():
                yield Step(plan.server, plan.policy, Expiry.field, name, due_at, spared)

        expired = {
            plan.server.resource
            for plan in plans
            if plan.countdown and plan.countdown.stopped_at
        }
        scheduled = self.schedule_plans(policies, servers, self.switches(servers))
        reasons = self.reasons_to_spare(
            enforced, [plan.server for plan in scheduled], [guards.STOP]
        )
        for schedule in scheduled:
            if (resource := schedule.server.resource) not in expired:
                for name, due_at in schedule.times(now).items():
                    yield Step(
                        schedule.server,
                        schedule.policy,
                        Schedule.field,
                        name,
                        due_at,
                        reasons.get(resource),
                    )
