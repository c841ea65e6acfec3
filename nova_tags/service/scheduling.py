"""Carries out schedules, for the job "schedule"."""

import functools
from collections.abc import Callable

from nova_tags.backends import server_states
from nova_tags.model import guards, lifecycle, notices, paging, schedules, times
from nova_tags.model.lifecycle import START, STOP, ServerState, Switch, Time
from nova_tags.model.policies import PolicyIndex
from nova_tags.providers.caller import Caller
from nova_tags.service.lifecycle_plans import Planner, SchedulePlan, Tagged
from nova_tags.service.lifecycle_runs import LifecycleRun
from nova_tags.store import sources
from nova_tags.store.sources import SourceStore
from nova_tags.store.steps import StepStore

_STOP_ACTIONS = {schedules.STOP: 'os-stop', schedules.SHELVE: 'shelve'}
# By the state in which a schedule has left a server.
_START_ACTIONS = {
    'stopped': 'os-start',
    'shelved': 'unshelve',
    'shelved_offloaded': 'unshelve',
}


class Scheduling:
    def __init__(
        self, planner: Planner, source_store: SourceStore, steps: StepStore
    ) -> None:
        self._planner = planner
        self._sources = source_store
        self._steps = steps

    def run(
        self,
        admin: Caller,
        dry_run: bool,
        before_write: Callable[[], None],
        report: Callable[[str], None],
    ) -> LifecycleRun:
        run = LifecycleRun(admin, self._steps, dry_run, before_write, report)
        enforced, now = self._planner.enforced(None), times.now()
        rules = [rule for policy in enforced.all for rule in policy.schedules]
        servers = self._planner.servers(None, rules)
        switches = self._planner.all_switches() if servers else {}
        due, unchanged = [], {}
        for plan in self._planner.schedule_plans(enforced, servers, switches):
            phase = plan.rule.phase(now)
            if _needs_step(plan, phase):
                due.append(plan.server)
            elif lifecycle.has_changed(plan.switch, phase):
                switch = plan.switch._replace(
                    is_running=phase.is_running, checked_at=times.text(now)
                )
                unchanged[plan.server.resource] = switch._asdict()
        if not dry_run:
            for batch in paging.batches(unchanged.items(), paging.BATCH_SIZE):
                before_write()
                self._sources.write(sources.SWITCH, dict(batch))
        run.for_each(due, functools.partial(self._take_step, run))
        return run

    def _take_step(self, run: LifecycleRun, server: ServerState) -> None:
        """Read all again, since the run may have taken long to get here."""
        enforced, now = self._planner.enforced(server.resource.project_id), times.now()
        servers = self._planner.reread(server.resource)
        for plan in self._planner.schedule_plans(
            enforced, servers, self._planner.switches(servers)
        ):
            phase = plan.rule.phase(now)
            if not _needs_step(plan, phase):
                continue
            if plan.server.is_busy:
                run.spare(
                    server,
                    f'Nova has it as {plan.server.task_state or plan.server.vm_state}',
                )
            elif phase.is_running:
                self._start(run, plan, enforced, servers, now)
            else:
                self._stop(run, plan, enforced, now)

    def _stop(
        self, run: LifecycleRun, plan: SchedulePlan, enforced: PolicyIndex, now: Time
    ) -> None:
        server, uuid = plan.server, plan.server.resource.resource_id
        if why := self._planner.reasons_to_spare(enforced, [server], [guards.STOP]).get(
            server.resource
        ):
            run.spare(server, why)
            return
        last_action = server_states.last_power_action(uuid)
        applied = Switch(False, times.text(now), last_action.request_id)
        if (
            _was_cut_short(plan, now)
            and last_action.request_id != plan.switch.stopped_after
        ):
            # The stop was sent, and someone has started the server since.
            self._save(run, server, applied._replace(stopped_after=None))
            return

        def stop() -> None:
            self._save(run, server, applied._replace(is_running=None))
            server_states.act(run.admin.remote, uuid, _STOP_ACTIONS[plan.rule.action])
            self._save(run, server, applied)

        detail = 'It is shelved.' if plan.rule.action == schedules.SHELVE else None
        run.take(
            notices.id_of(uuid, STOP, last_action.request_id),
            server,
            plan.policy,
            STOP,
            stop,
            detail,
        )

    def _start(
        self,
        run: LifecycleRun,
        plan: SchedulePlan,
        enforced: PolicyIndex,
        servers: Tagged,
        now: Time,
    ) -> None:
        """The switch stays set until the server runs, so a failed start is retried."""
        server, uuid = plan.server, plan.server.resource.resource_id
        last_action = server_states.last_power_action(uuid)
        is_left_by_schedule = (
            last_action.user_id == run.admin.remote.token.user_id
            and last_action.request_id != plan.switch.stopped_after
        )
        expiring = self._planner.with_progress(
            self._planner.expiry_plans(enforced, servers, now)
        )
        has_expired = any(
            other.countdown and other.countdown.stopped_at for other in expiring
        )
        action = _START_ACTIONS.get(server.vm_state or '')
        if not (action and is_left_by_schedule):
            self._save(run, server, Switch(True, times.text(now)))
        elif has_expired or server.is_locked:
            run.spare(server, 'it has expired' if has_expired else 'it is locked')
        else:
            start = functools.partial(server_states.act, run.admin.remote, uuid, action)
            run.take(
                notices.id_of(uuid, START, plan.switch.stopped_after),
                server,
                plan.policy,
                START,
                start,
            )

    def _save(self, run: LifecycleRun, server: ServerState, switch: Switch) -> None:
        if not run.dry_run:
            self._sources.write(sources.SWITCH, {server.resource: switch._asdict()})


def _needs_step(plan: SchedulePlan, phase: schedules.Phase) -> bool:
    if phase.is_running:
        return plan.switch.stopped_after is not None
    return plan.server.is_running and lifecycle.has_changed(plan.switch, phase)


def _was_cut_short(plan: SchedulePlan, now: Time) -> bool:
    """Tell whether a run in this same phase ended between a stop and its record."""
    completed = plan.switch._replace(is_running=False)
    return plan.switch.is_running is None and not lifecycle.has_changed(
        completed, plan.rule.phase(now)
    )
