"""The one write path: every change of a tag is made and recorded here."""

import contextlib
import datetime
import functools
import uuid
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from oslo_context import context as oslo_context

from nova_tags.backends import notifications
from nova_tags.model import errors, history, resource_types, rules, times
from nova_tags.model.policies import Policy
from nova_tags.model.records import Change, ResourceKey, Tags
from nova_tags.service.directory import Directory
from nova_tags.service.enforcement import WriteContext, WriteValidator
from nova_tags.store import sources
from nova_tags.store.policies import PoliciesChanged, PolicyStore
from nova_tags.store.tags import BeforeCommit, TagStore

# Chooses a resource's edit from the tags that it has. It runs under the resource's
# lock, and again if the transaction has to be repeated.
Plan = Callable[[WriteValidator, ResourceKey, Tags], rules.Edit]

# How often a write starts again because a policy has changed under it.
_MAX_ATTEMPTS = 5


class Written(NamedTuple):
    changes: list[Change]
    changed_at: datetime.datetime


class _RollBack(Exception):
    pass


class Writer:
    def __init__(
        self,
        store: TagStore,
        policies: PolicyStore,
        publisher: notifications.Publisher,
        directory: Directory,
    ) -> None:
        self._directory = directory
        self._store = store
        self._policies = policies
        self._publisher = publisher

    def validator(
        self, write_context: WriteContext, project_ids: Collection[str]
    ) -> WriteValidator:
        return self.validator_for(write_context, self._policies.read(project_ids))

    def validator_for(
        self, write_context: WriteContext, policies: Iterable[Policy]
    ) -> WriteValidator:
        project_tags = self._directory.project_tags(write_context.remote)
        return WriteValidator(write_context, policies, project_tags)

    def write(
        self,
        write_context: WriteContext,
        resource_keys: Collection[ResourceKey],
        plan: Plan,
        before_commit: Sequence[BeforeCommit] = (),
    ) -> Written:
        """Change every resource's tags, or none, by the policies in force at commit."""
        # Now, so that no other service is asked while rows are locked.
        names = write_context.find_names(resource_keys)
        for _ in range(_MAX_ATTEMPTS):
            snapshot = self._policies.snapshot(
                {resource.project_id for resource in resource_keys}
            )
            validator = self.validator_for(write_context, snapshot.policies)
            for resource in resource_keys:
                # This too may have to ask Keystone.
                validator.policy_sets.of_resource(resource)
            edit = _validated(validator, plan)
            record_derived = functools.partial(
                sources.record, sources.DERIVED, validator.derived, times.now()
            )
            last_steps: list[BeforeCommit] = [
                *before_commit,
                record_derived,
                snapshot.require_current,
            ]
            with contextlib.suppress(PoliciesChanged):
                changes, changed_at = self._store.update(
                    resource_keys, edit, write_context.origin, last_steps, names
                )
                break
        else:
            raise errors.Unavailable('A settled set of tag policies')
        real = (
            (resource_types.ec2_id(change.resource_key), change)
            for change in changes
            if change.before != change.after
        )
        self._publisher.publish(write_context.context, real, changed_at)
        return Written(changes, changed_at)

    def preview(
        self,
        write_context: WriteContext,
        resource_keys: Collection[ResourceKey],
        plan: Plan,
    ) -> Written:
        """Return what ``write`` would do, or raise as it would."""
        # One lookup for them all, which each refusal then finds.
        write_context.find_names(resource_keys)
        edit = _validated(
            self.validator(
                write_context, {resource.project_id for resource in resource_keys}
            ),
            plan,
        )
        changes = [
            Change(resource_key, tags, edit(resource_key, tags))
            for resource_key, tags in self._store.tags_of(resource_keys).items()
        ]
        return Written(changes, times.now())

    def probe(
        self, write_context: WriteContext, project_id: str, type_name: str, tags: Tags
    ) -> None:
        """Raise if the database is read-only, full or locked. Nothing is stored."""

        def roll_back(connection: object) -> None:
            raise _RollBack

        resource_key = ResourceKey(project_id, type_name, str(uuid.uuid4()))
        with contextlib.suppress(_RollBack):
            self._store.update(
                [resource_key], lambda *_: tags, write_context.origin, [roll_back]
            )

    def purge(
        self,
        context: oslo_context.RequestContext,
        resource_keys: Collection[ResourceKey],
    ) -> None:
        """Remove the tags of what is deleted, of which no policy asks anything.

        No notification is sent, since the resource's own service has sent one.
        """
        origin = WriteContext(context, history.PURGE).origin
        self._store.update(resource_keys, lambda resource_key, tags: {}, origin)

    def wait_for_room(self) -> None:
        """Let the broker catch up, but go on if it is down."""
        self._publisher.wait_for_room()

    def flush(self) -> None:
        """Wait for the notifications, as a command must before it ends."""
        self._publisher.flush()


def _validated(
    validator: WriteValidator, plan: Plan
) -> Callable[[ResourceKey, Tags], Tags]:
    return lambda resource_key, tags: validator.validate(
        resource_key, tags, plan(validator, resource_key, tags)
    )
