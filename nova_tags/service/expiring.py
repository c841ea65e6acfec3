"""Carries out expiry, for the job "expire".

A server takes one step in a run, and all is read again just before the step. Each wait
counts from the record of the step before, so a crash can only make a step later.
"""

import dataclasses
import functools
from collections.abc import Callable, Collection

from nova_tags.backends import heat, server_states
from nova_tags.model import (
    errors,
    expiry,
    guards,
    history,
    lifecycle,
    paging,
    rules,
    times,
)
from nova_tags.model.lifecycle import DELETE, NOTICE, STOP, Countdown, ServerState, Time
from nova_tags.model.notices import Notice
from nova_tags.model.records import ResourceKey, Tags
from nova_tags.providers.caller import Caller
from nova_tags.service import lifecycle_plans
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.service.lifecycle_plans import SERVER, ExpiryPlan, Planner
from nova_tags.service.lifecycle_runs import LifecycleRun
from nova_tags.service.notices import Notices
from nova_tags.service.writer import Writer
from nova_tags.store import sources
from nova_tags.store.sources import SourceStore
from nova_tags.store.steps import StepStore

EVENT_TYPE = 'ec2_tags.expiry'


class TooManyDeletions(errors.TagError):
    pass


class Expiring:
    def __init__(
        self,
        planner: Planner,
        source_store: SourceStore,
        steps: StepStore,
        notices: Notices,
        writer: Writer,
        max_deletions: int,
    ) -> None:
        self._planner = planner
        self._sources = source_store
        self._steps = steps
        self._notices = notices
        self._writer = writer
        self._max_deletions = max_deletions

    def run(
        self,
        admin: Caller,
        dry_run: bool,
        before_write: Callable[[], None],
        report: Callable[[str], None],
    ) -> LifecycleRun:
        run = LifecycleRun(admin, self._steps, dry_run, before_write, report)
        enforced, now = self._planner.enforced(None), times.now()
        expiry_rules = [rule for policy in enforced.all for rule in policy.expiry]
        plans = self._planner.expiry_plans(
            enforced, self._planner.servers(None, expiry_rules), now
        )
        self._write_dates(
            run, [plan for plan in plans if not (plan.has_date or plan.spared)]
        )

        near = [plan for plan in plans if plan.date <= now + plan.rule.notice]
        near = self._planner.with_progress(near)
        reasons = self._planner.reasons_to_spare(
            enforced, [plan.server for plan in near], [guards.STOP, guards.DELETE]
        )
        going_on = []
        for plan in near:
            if why := plan.spared or reasons.get(plan.server.resource):
                run.spare(plan.server, why)
            else:
                going_on.append(plan)
        self._call_off_others(run, {plan.server.resource for plan in going_on})

        due = [plan for plan in going_on if plan.due_step(now)]
        deletions = [plan for plan in due if plan.due_step(now) == DELETE]
        in_stacks = functools.cache(functools.partial(heat.resource_ids, admin.remote))

        def take_steps(chosen: list[ExpiryPlan], may_delete: bool) -> None:
            take = functools.partial(self._take_step, run, in_stacks, may_delete)
            run.for_each((plan.server for plan in chosen), take)

        take_steps(
            [plan for plan in due if plan.due_step(now) != DELETE], may_delete=False
        )
        if len(deletions) > self._max_deletions:
            raise TooManyDeletions(
                f'{len(deletions)} servers are due for deletion, which is more than '
                f'[ec2_tags] max_expiry_deletions, {self._max_deletions}. '
                f'None is deleted.'
            )
        take_steps(deletions, may_delete=True)
        return run

    def _write_dates(self, run: LifecycleRun, plans: Collection[ExpiryPlan]) -> None:
        by_resource = {plan.server.resource: plan for plan in plans}
        if run.dry_run:
            for resource, plan in by_resource.items():
                date = expiry.text(plan.date)
                run.report(f'The server {resource.resource_id} would expire at {date}.')
            return
        refused: dict[ResourceKey, object] = {}

        def edit(
            validator: WriteValidator, resource: ResourceKey, tags: Tags
        ) -> rules.Edit:
            plan = by_resource[resource]
            # Its owner may have set a date, or changed the tags, meanwhile.
            has_date = plan.rule.valid_date(tags.get(expiry.KEY, ''), times.now())
            if has_date or not plan.rule.match.matches(tags):
                return rules.Edit.of({})
            wanted = {expiry.KEY: expiry.text(plan.date)}
            allowed, problems = validator.split_changes(resource, tags, wanted)
            if problems:
                refused[resource] = problems[expiry.KEY]
            return rules.Edit.of(allowed)

        names = {resource: plan.server.name for resource, plan in by_resource.items()}
        write_context = dataclasses.replace(
            WriteContext.of_job(history.EXPIRE, run.admin.context, names),
            may_write_protected=lambda: True,
        )
        for batch in paging.batches(by_resource, paging.BATCH_SIZE):
            run.before_write()
            self._writer.write(write_context, batch, edit)
        for resource, error in refused.items():
            run.spare(
                by_resource[resource].server,
                f'it cannot get its date. {str(error).rstrip(".")}',
            )

    def _call_off_others(
        self, run: LifecycleRun, going_on: Collection[ResourceKey]
    ) -> None:
        """A server that is renewed, spared or unmatched will need a new notice."""
        stored = self._sources.of_type(sources.COUNTDOWN, SERVER)
        others = [resource for resource in stored if resource not in going_on]
        # Another region's servers are not in this region's Nova.
        own = [
            resource for resource in others if server_states.owner(resource.resource_id)
        ]
        if own and not run.dry_run:
            run.before_write()
            self._sources.remove(own, [sources.COUNTDOWN])

    def _take_step(
        self,
        run: LifecycleRun,
        in_stacks: Callable[[str], set[str]],
        may_delete: bool,
        server: ServerState,
    ) -> None:
        project_id, _, uuid = server.resource
        # Stacks from before the Heat plugin have left no tags.
        if uuid in in_stacks(project_id):
            run.spare(server, lifecycle_plans.IN_STACK)
            return
        enforced, now = self._planner.enforced(project_id), times.now()
        plans = self._planner.expiry_plans(
            enforced, self._planner.reread(server.resource), now
        )
        for plan in self._planner.with_progress(plans):
            reasons = self._planner.reasons_to_spare(
                enforced, [plan.server], [guards.STOP, guards.DELETE]
            )
            step = plan.due_step(now)
            if why := plan.spared or reasons.get(server.resource):
                run.spare(server, why)
            elif step == NOTICE and (plan.has_date or run.dry_run):
                self._notify(run, plan, now)
            elif step in (STOP, DELETE) and plan.server.is_busy:
                run.spare(
                    server,
                    f'Nova has it as {plan.server.task_state or plan.server.vm_state}',
                )
            elif step == STOP and plan.countdown:
                self._stop(run, plan, plan.countdown)
            elif step == DELETE and plan.countdown and may_delete:
                self._delete(run, plan, plan.countdown)

    def _notify(self, run: LifecycleRun, plan: ExpiryPlan, now: Time) -> None:
        terms = lifecycle.terms(plan.policy, plan.rule, plan.date)
        countdown = plan.countdown or Countdown(terms, times.text(now))
        notice = _notice(plan, countdown.id_of(plan.server, NOTICE), now)

        def send() -> None:
            self._save(plan, countdown)
            self._notices.send(run.admin, [notice], run.before_write, run.report)

        run.take(notice.id, plan.server, plan.policy, NOTICE, send)

    def _stop(self, run: LifecycleRun, plan: ExpiryPlan, countdown: Countdown) -> None:
        def stop() -> None:
            if plan.server.is_running:
                # First, so that a crash cannot leave an earlier stop's grace in force.
                self._save(plan, countdown._replace(stopped_at=None))
                server_states.act(
                    run.admin.remote, plan.server.resource.resource_id, 'os-stop'
                )
            self._save(plan, countdown._replace(stopped_at=times.text(times.now())))

        detail = None if plan.server.is_running else 'It was not running.'
        run.take(
            countdown.id_of(plan.server, STOP),
            plan.server,
            plan.policy,
            STOP,
            stop,
            detail,
        )

    def _delete(
        self, run: LifecycleRun, plan: ExpiryPlan, countdown: Countdown
    ) -> None:
        uuid = plan.server.resource.resource_id
        kept = [
            device.volume_id
            for device in server_states.volumes([uuid])
            if not device.delete_on_termination
        ]
        detail = f'These volumes are spared: {", ".join(kept)}.' if kept else None

        def delete() -> None:
            server_states.delete(run.admin.remote, uuid)
            # Or a server that is restored from a soft delete would go again at once.
            self._sources.remove([plan.server.resource], [sources.COUNTDOWN])

        run.take(
            countdown.id_of(plan.server, DELETE),
            plan.server,
            plan.policy,
            DELETE,
            delete,
            detail,
        )

    def _save(self, plan: ExpiryPlan, countdown: Countdown) -> None:
        self._sources.write(
            sources.COUNTDOWN, {plan.server.resource: countdown._asdict()}
        )


def _notice(plan: ExpiryPlan, notice_id: str, now: Time) -> Notice:
    server, due = plan.server, plan.times(now)
    name, uuid = errors.quoted(server.name or ''), server.resource.resource_id
    policy_name = errors.quoted(plan.policy.name)
    subject = f'The server {name} expires at {times.minute(due[STOP])} UTC'
    lines = [
        f'The server {name} expires by the tag policy {policy_name}.',
        '',
        f'Server: {uuid}',
        f'Project: {server.resource.project_id}',
        f'It will be stopped from {times.minute(due[STOP])} UTC.',
    ]
    if DELETE in due:
        lines.append(f'It will be deleted from {times.minute(due[DELETE])} UTC.')
    lines += ['', f'To keep the server, run: openstack ec2 tag renew {uuid}']
    details = {
        'resource_id': uuid,
        'name': server.name,
        'policy': plan.policy.name,
        'stop_at': times.text(due[STOP]),
        'delete_at': times.text(due[DELETE]) if DELETE in due else None,
    }
    return Notice(
        notice_id,
        EVENT_TYPE,
        server.resource.project_id,
        server.user_id,
        subject,
        '\n'.join(lines),
        details,
    )
