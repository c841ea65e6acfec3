"""What the jobs "expire" and "schedule" share: taking a step, on record."""

import dataclasses
from collections.abc import Callable, Iterable

from nova_tags.backends import remote
from nova_tags.model import errors, lifecycle, resource_types, times
from nova_tags.model.lifecycle import ServerState, TakenStep
from nova_tags.model.policies import Policy
from nova_tags.providers.caller import Caller
from nova_tags.store.steps import StepStore


@dataclasses.dataclass
class LifecycleRun:
    admin: Caller
    store: StepStore
    dry_run: bool
    # Is called before each write, and raises to end the run.
    before_write: Callable[[], None]
    report: Callable[[str], None]
    taken: int = 0
    spared: int = 0
    failed: int = 0

    def for_each(
        self, servers: Iterable[ServerState], work: Callable[[ServerState], None]
    ) -> None:
        """One server that fails holds up no other."""
        for server in servers:
            self.before_write()
            try:
                work(server)
            except (
                errors.Unavailable,
                errors.PartlyDone,
                errors.Forbidden,
                errors.InvalidInput,
                remote.RequestRejected,
            ) as error:
                self.failed += 1
                self.report(f'{_subject(server)} has failed: {error}')

    def spare(self, server: ServerState, why: str) -> None:
        self.spared += 1
        self.report(f'{_subject(server)} is spared: {why}.')

    def take(
        self,
        step_id: str,
        server: ServerState,
        policy: Policy,
        step_name: str,
        act: Callable[[], object],
        detail: str | None = None,
    ) -> None:
        """The record comes first, so that no step is ever taken without one."""
        policy_name = errors.quoted(policy.name)
        line = f'{_subject(server)}: {step_name}, by the tag policy {policy_name}.'
        if not self.dry_run:
            project_id, _, uuid = server.resource
            step = TakenStep(
                step_id,
                times.now(),
                project_id,
                uuid,
                server.name,
                policy.name,
                step_name,
                lifecycle.BEGUN,
                detail,
            )
            self.store.record(step)
            try:
                self.before_write()
                act()
            except (errors.TagError, remote.RequestRejected) as error:
                self.store.record(
                    step._replace(outcome=lifecycle.FAILED, detail=str(error))
                )
                raise
            self.store.record(step._replace(outcome=lifecycle.DONE))
        self.taken += 1
        self.report(f'{line} {detail}' if detail else line)

    @property
    def summary(self) -> str:
        done = 'Would take' if self.dry_run else 'Took'
        return (
            f'{done} {self.taken} steps. '
            f'Spared {self.spared} servers; {self.failed} failed.'
        )


def _subject(server: ServerState) -> str:
    noun = resource_types.noun(server.resource.resource_type)
    return (
        f'The {noun} {errors.quoted(server.name or "")} ({server.resource.resource_id})'
    )
