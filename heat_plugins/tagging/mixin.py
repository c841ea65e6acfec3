"""Hooks tagging into a resource's life.

Only a tag that the template asks for can fail a resource, and only in an operation that
a user asked for, and that is to deliver it. Any other trouble is a warning.
"""

import contextlib
from collections.abc import Collection, Generator, Iterable, Iterator
from typing import Any

from heat.common import exception

from heat_plugins.engine import events, nesting
from heat_plugins.tagging import (
    abandonment,
    declared,
    failures,
    foresight,
    omissions,
    policies,
    restoring,
)
from heat_plugins.tagging.declared import Due, Tags
from heat_plugins.tagging.keeper import Keeper
from nova_tags import client
from nova_tags.model import errors, rules
from nova_tags.model.rules import Option

Task = Generator[Any, None, None]


def _resumed(stock: Task) -> Task:
    """Make up for the pause that ``begin_create`` took, or Heat polls once more."""
    yield None
    yield from stock


class Tagged(omissions.OmitsTags):
    """List it before the stock class. A resource with ``external_id`` is left alone."""

    # The resource's type in the tag API.
    ec2_type: str
    # Whether a failure has been let pass with a warning.
    tagging_has_failed = False

    # Noted as an update starts, since Heat then overwrites the last failure's reason.
    _repairs_tags = False
    _is_retagged = False

    @property
    def keeper(self) -> Keeper:
        return Keeper(self, self.ec2_type)

    def keepers(self) -> list[Keeper]:
        """Return the keepers of all that has this resource's ``aws:`` tags."""
        return [self.keeper]

    def added_tags(self) -> Tags:
        """Return the tags in the property that a group, and no user, put there."""
        return {}

    def due_tags(self, props: Any, lenient: bool = True) -> Due:
        added = self.added_tags()
        given = declared.pairs(props[self.tags_property])
        pairs = [pair for pair in given if pair[0] not in list(added)]
        due = declared.for_resource(self, [*pairs, *added.items()], lenient)
        own = {key: value for key, value in due.own.items() if key not in added}
        if not lenient:
            self.validate_tags(own)
        return Due(due.tags, own, due.skipped)

    def validate_template(self) -> Any:
        result = super().validate_template()
        try:
            known = declared.known_pairs(self, self.tags_property)
            due = declared.for_resource(self, known)
            self.validate_tags(due.own)
            foresight.check(self, due.tags)
        except exception.StackValidationFailed:
            if not nesting.is_scaling(self.stack):
                raise
        return result

    def validate_tags(self, own: Tags) -> None:
        """Check what is particular to the type."""

    def action_handler_task(
        self, action: str, args: Any = None, action_prefix: str | None = None
    ) -> Task:
        stock = super().action_handler_task(action, args, action_prefix)
        if self.external_id is not None:
            return stock
        if action == self.CREATE:
            return self._create_tagged(stock)
        if action == self.ADOPT:
            return self._adopt_tagged(stock)
        if action == self.UPDATE:
            after, _, prop_diff = args
            # The stock handlers would write it over the whole of the metadata.
            prop_diff.pop(self.tags_property, None)
            if self.resource_id is not None:
                after_props = after.properties(self.properties_schema, self.context)
                return self._update_tagged(stock, after_props)
        return stock

    def _planned(self, props: Any, before: Tags) -> tuple[Due, set[str]]:
        """Return the tags that are due, and the keys that this operation stands on."""
        restoring.keep_stack_tags(self)
        due = self.due_tags(props)
        at_stake = {key for key, _ in due.own.items() ^ before.items()}
        if (at_stake or due.skipped) and nesting.is_scaling(self.stack):
            at_stake = set()
        elif at_stake or due.skipped:
            due = self.due_tags(props, lenient=False)
        self._warn_of(due)
        return due, at_stake

    def _warn_of(self, due: Due) -> None:
        for each in due.skipped:
            events.warn(self, each)

    def _create_tagged(self, stock: Task) -> Task:
        due, at_stake = self._planned(self.properties, {})
        options = self._admit(due.tags)
        has_tags = yield from self.begin_create(stock, due.tags, options)
        # A failure waits for the build to end, so that the next update can keep it.
        try:
            with self.tolerating(at_stake):
                if not has_tags:
                    self.keeper.write_first(due.tags, options)
        except failures.TagFailure:
            yield from _resumed(stock)
            raise
        yield from _resumed(stock)
        self.after_tagging(self.properties, at_stake)

    def _admit(self, tags: Tags) -> list[Option]:
        """Refuse a new resource that breaks a policy. Return its write's options."""
        broken = policies.broken_by_new(self, tags)
        brings_back = nesting.root(self.stack).action in ('RESTORE', 'ROLLBACK')
        if not (brings_back or nesting.is_scaling(self.stack)):
            policies.refuse(self, broken)
            return [Option.DEFAULTS]
        for each in broken:
            events.warn(self, f'going on, out of compliance. {each.message}')
        return [Option.DEFAULTS, Option.REPORT]

    def begin_create(
        self, stock: Task, tags: Tags, options: Collection[Option]
    ) -> Generator[Any, None, bool]:
        """Run until the resource has an id, and tell whether that has tagged it."""
        # Heat's step that makes it yields None. A wait before that yields a period.
        while (period := next(stock)) is not None:
            yield period
        return False

    def _adopt_tagged(self, stock: Task) -> Task:
        due, at_stake = self._planned(self.properties, {})
        yield from stock
        self._retag(due, at_stake)
        self.after_tagging(self.properties, at_stake)

    def _update_tagged(self, stock: Task, after_props: Any) -> Task:
        before = {} if self._repairs_tags else self.due_tags(self.properties).own
        try:
            due, at_stake = self._planned(after_props, before)
        except exception.StackValidationFailed as error:
            # A bad tag from another resource's attribute is no cause to replace this.
            raise failures.TagFailure(reason=str(error)) from error
        self._is_retagged = True
        # Before the stock steps: if this fails, none of them has to be done twice.
        self._retag(due, at_stake)
        yield from stock
        self.after_tagging(after_props, at_stake)

    def update(self, after: Any, *args: Any, **kwargs: Any) -> Task:
        """Catch up after Heat has found nothing to update.

        So a tag that predates us, has drifted or comes from the stack never makes it
        update a resource, which may be locked, gone, or restricted by the environment.
        """
        self._is_retagged = self.tagging_has_failed = False
        yield from super().update(after, *args, **kwargs)
        if self._is_retagged or not self._is_ours or nesting.is_scaling(self.stack):
            return
        # As stored: an earlier template's functions may no longer resolve.
        with self.tolerating(()), self.frozen_properties():
            restoring.keep_stack_tags(self)
            due = self.due_tags(self.properties)
            self._warn_of(due)
            self._retag(due, ())
            self.after_tagging(self.properties, ())

    @property
    def _is_ours(self) -> bool:
        return self.external_id is None and self.resource_id is not None

    def _retag(self, due: Due, at_stake: Collection[str]) -> None:
        self.before_retagging(self.properties)
        with self.tolerating(at_stake):
            tags = self.keeper
            if not (tags.is_behind(due.tags) or tags.drifted()):
                return
            inherited = tags.written.keys() - self.due_tags(self.properties).own.keys()
            removed = tags.write(
                due.tags, sorted(due.tags.keys() - due.own.keys()), at_stake
            )
            names = [k for k in removed if k in inherited and not rules.is_reserved(k)]
            if names and not nesting.root(self.stack).tags:
                events.warn(
                    self,
                    f'removed {", ".join(map(errors.quoted, names))}, which neither a '
                    f'group nor the stack has any longer. An update keeps a '
                    f"stack's tags with --tags or --existing.",
                )

    def before_retagging(self, props: Any) -> None:
        """Run before the tags of a resource that already exists are written."""

    def after_tagging(self, props: Any, at_stake: Collection[str]) -> None:
        """Run once the resource is ready and has its tags."""

    def drifted_keys(self, props: Any) -> list[str]:
        return self.keeper.drifted()

    def _needs_update(self, *args: Any, **kwargs: Any) -> bool:
        changed = super()._needs_update(*args, **kwargs)
        restricted = self.stack.env.registry.get_rsrc_restricted_actions(self.name)
        self._repairs_tags = self._is_ours and failures.is_about_tags(self)
        return changed or (self._repairs_tags and 'update' not in restricted)

    def needs_replace_failed(self) -> bool:
        return not failures.is_about_tags(self) and super().needs_replace_failed()

    @property
    def always_replace_on_check_failed(self) -> bool:
        return not failures.is_about_tags(self)

    def handle_check(self) -> None:
        getattr(super(), 'handle_check', lambda: None)()
        keys: list[str] = []
        if self._is_ours:
            with self.tolerating(self.due_tags(self.properties).own, 'checked'):
                keys = self.drifted_keys(self.properties)
        if keys:
            raise failures.TagFailure(
                reason='These tags were changed or removed outside Heat: '
                + ', '.join(map(errors.quoted, keys))
            )

    @property
    def is_retained(self) -> bool:
        return self.abandon_in_progress or self.t.deletion_policy() == self.t.RETAIN

    def delete(self) -> Task:
        if self.is_retained:
            self.release_tags()
        yield from super().delete()

    def prepare_abandon(self) -> Any:
        if self.stack.owner_id:
            abandonment.release_if_abandoned(self)
        return super().prepare_abandon()

    def release_tags(self) -> None:
        """Take the ``aws:`` tags off a resource that is leaving Heat's care."""
        if self._is_ours:
            self.release(self.keepers())

    def release(self, keepers: Iterable[Keeper]) -> None:
        try:
            for each in keepers:
                # What is gone has none, and nor has a cloud without the API.
                with contextlib.suppress(client.NotFound, client.NotInstalled):
                    each.release()
        except Exception as error:
            events.warn(self, f"the 'aws:' tags could not be removed: {error}")

    @contextlib.contextmanager
    def tolerating(
        self, at_stake: Collection[str], done: str = 'written'
    ) -> Iterator[None]:
        """Make any failure a TagFailure if keys are at stake, and else a warning."""
        try:
            yield
        except Exception as error:
            reason = f'Tags could not be {done}: {error}'
            if not at_stake:
                self.tagging_has_failed = True
                events.warn(self, f'{reason.rstrip(".")}. The next update tries again.')
            elif self.action != self.CREATE and self._is_gone(error):
                # A failure that should replace it.
                raise
            else:
                raise failures.TagFailure(reason=reason) from error

    def _is_gone(self, error: Exception) -> bool:
        return isinstance(error, client.NotFound) or bool(
            self.default_client_name and self.client_plugin().is_not_found(error)
        )
