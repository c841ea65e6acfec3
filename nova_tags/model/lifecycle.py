"""What expiry and schedules do next to a server. Reports and jobs share these rules."""

import datetime
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nova_tags.model import (
    errors,
    expiry,
    notices,
    resource_types,
    schedules,
    states,
    times,
)
from nova_tags.model.expiry import Expiry
from nova_tags.model.policies import Policy
from nova_tags.model.records import ResourceKey
from nova_tags.model.schedules import Schedule

Time = datetime.datetime

NOTICE, STOP, DELETE, START = 'notice', 'stop', 'delete', 'start'
# How a step on record has gone. One that stays begun was cut short.
BEGUN, DONE, FAILED = 'begun', 'done', 'failed'

_NOT_RUNNING = ('stopped', 'shelved', 'shelved_offloaded', 'paused', 'suspended')


class ServerState(NamedTuple):
    resource: ResourceKey
    name: str | None
    # Who created it.
    user_id: str | None
    created_at: Time
    vm_state: str | None = 'active'
    task_state: str | None = None
    power_state: int | None = states.POWER_RUNNING
    is_locked: bool = False

    @property
    def is_running(self) -> bool:
        if self.vm_state == 'error':
            return self.power_state == states.POWER_RUNNING
        return self.vm_state not in _NOT_RUNNING

    @property
    def is_busy(self) -> bool:
        """Nova would refuse to stop it, or to start it, for now."""
        is_at_rest = self.vm_state in ('active', 'error', *_NOT_RUNNING)
        return bool(self.task_state) or not is_at_rest

    @property
    def is_being_deleted(self) -> bool:
        return self.task_state in states.DELETE_TASKS


class PowerAction(NamedTuple):
    """An entry in Nova's log of a server's actions."""

    request_id: str = ''
    user_id: str | None = None


class Step(NamedTuple):
    server: ServerState
    policy: Policy
    # The policy's field that has the rule.
    rule: str
    name: str
    due_at: Time
    # Why the step is not taken while things stay as they are.
    spared: str | None = None


class TakenStep(NamedTuple):
    id: str
    taken_at: Time
    project_id: str
    resource_id: str
    name: str | None
    policy: str
    step: str
    outcome: str
    detail: str | None = None


class Countdown(NamedTuple):
    """How far a server's expiry has come. Other terms start another countdown."""

    terms: str
    begun_at: str
    stopped_at: str | None = None

    def id_of(self, server: ServerState, step_name: str) -> str:
        occasion = [
            self.terms,
            self.begun_at,
            self.stopped_at if step_name == STOP else None,
        ]
        return notices.id_of(server.resource, *occasion, step_name)


class Switch(NamedTuple):
    """What a schedule last wanted of a server, and whether it has stopped it."""

    # None also while a stop is being sent.
    is_running: bool | None = None
    checked_at: str | None = None
    # Set before a stop is sent: the server's last power action until then.
    stopped_after: str | None = None


def terms(policy: Policy, rule: Expiry, date: Time) -> str:
    """Sum up what a notice promises."""
    return notices.id_of(policy.project_id, policy.name, date, rule.notice, rule.grace)


def expiry_rule(
    policies: Iterable[Policy], project_id: str, tags: Mapping[str, str]
) -> tuple[Policy, Expiry] | None:
    """The first rule that matches holds, and the cloud's policies come first."""
    for policy in _for_servers(policies, project_id):
        for rule in policy.expiry:
            if rule.match.matches(tags):
                return policy, rule
    return None


def schedule_rule(
    policies: Iterable[Policy], project_id: str, tags: Mapping[str, str]
) -> tuple[Policy, Schedule] | None:
    for policy in _for_servers(policies, project_id):
        for rule in policy.schedules:
            if rule.match.matches(tags):
                return policy, rule
    return None


def _for_servers(policies: Iterable[Policy], project_id: str) -> Iterable[Policy]:
    type_name = resource_types.INSTANCE.name
    return (
        policy
        for policy in policies
        if policy.binds(project_id) and policy.covers(type_name)
    )


def check_date(
    enforced: Iterable[Policy], project_id: str, tags: Mapping[str, str]
) -> None:
    """Refuse a server's tag ``expires`` that is no date, or is too far ahead."""
    if expiry.KEY not in tags or not (found := expiry_rule(enforced, project_id, tags)):
        return
    (policy, rule), now = found, times.now()
    if not rule.valid_date(tags[expiry.KEY], now):
        latest = expiry.text(rule.latest_date(now))
        raise errors.PolicyViolation(
            f"The tag policy {errors.quoted(policy.name)} needs the tag '{expiry.KEY}' "
            f'to be an ISO 8601 time no later than {latest}, not '
            f'{errors.quoted(tags[expiry.KEY])}.'
        )


def expiry_times(
    rule: Expiry,
    date: Time,
    notified_at: Time | None,
    stopped_at: Time | None,
    now: Time,
) -> dict[str, Time]:
    """Return when each remaining step is due. Each wait counts from a step taken."""
    due = {}
    if not notified_at:
        notified_at = due[NOTICE] = max(date, now + rule.notice) - rule.notice
    if not stopped_at:
        stopped_at = due[STOP] = max(date, notified_at + rule.notice, now)
    if rule.grace:
        due[DELETE] = max(stopped_at + rule.grace, now)
    return due


def has_changed(switch: Switch, phase: schedules.Phase) -> bool:
    """Tell whether the schedule has wanted something else since it was last applied."""
    if switch.is_running != phase.is_running or not switch.checked_at:
        return True
    return bool(
        phase.since and phase.since > times.parse(switch.checked_at, 'checked_at')
    )


def schedule_times(
    server: ServerState, rule: Schedule, switch: Switch, now: Time
) -> dict[str, Time]:
    """Return the next stop and the next start, as far as they concern this server."""
    phase = rule.phase(now)
    if not phase.until:
        return (
            {START: now}
            if switch.stopped_after is not None and not server.is_running
            else {}
        )
    following = rule.phase(phase.until).until or phase.until
    if not server.is_running:
        if switch.stopped_after is None:
            return {}
        if phase.is_running:
            return {START: now, STOP: phase.until}
        return {START: phase.until, STOP: following}
    if phase.is_running:
        return {STOP: phase.until, START: following}
    if has_changed(switch, phase):
        return {STOP: now, START: phase.until}
    return {STOP: following}
