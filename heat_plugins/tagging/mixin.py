"""Hooks tagging into a resource's life."""

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

from heat.common import exception
from heat.engine import resource
from oslo_log import log

from heat_plugins.engine import events
from heat_plugins.tagging import abandonment, declared, failures, keeper
from heat_plugins.tagging.declared import Tags
from nova_tags import client
from nova_tags.model import errors, rules

LOG = log.getLogger(__name__)

Task = Generator[Any, None, None]


class Tagged(resource.Resource):
    """List it before the stock class. A resource with ``external_id`` is left alone."""

    # The resource's type in the tag API.
    ec2_type: str
    tags_property = 'Tags'

    @property
    def keeper(self) -> keeper.Keeper:
        return keeper.Keeper(self, self.ec2_type)

    def declared_tags(self, props: Any) -> Tags:
        """Return all but the ``aws:`` tags that the resource is due."""
        return declared.for_resource(self, declared.pairs(props[self.tags_property]))

    def unasked_keys(self) -> list[str]:
        """Return the keys in ``declared_tags`` that no user asked for."""
        return []

    def validate_template(self) -> Any:
        result = super().validate_template()
        known = declared.known_pairs(self, self.tags_property)
        self.validate_tags(declared.for_resource(self, known))
        return result

    def validate_tags(self, tags: Tags) -> None:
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
            return self._update_tagged(
                stock, after.properties(self.properties_schema, self.context)
            )
        return stock

    def _create_tagged(self, stock: Task) -> Task:
        tags = self._checked_tags(self.properties)
        next(stock)
        # As soon as the resource has an id, so that a guest finds its tags as it boots.
        # A failure waits for the build to end, so that the next update can keep it.
        try:
            with self._calling_tag_api(tags):
                self.keeper.write_first(tags)
        except failures.TagFailure:
            yield from stock
            raise
        yield from stock
        self.after_tagging(self.properties)

    def _adopt_tagged(self, stock: Task) -> Task:
        tags = self._checked_tags(self.properties)
        yield from stock
        self.before_retagging(self.properties)
        with self._calling_tag_api(tags):
            self.keeper.write(tags)
        self.after_tagging(self.properties)

    def _update_tagged(self, stock: Task, after_props: Any) -> Task:
        try:
            tags = self._checked_tags(after_props)
        except exception.StackValidationFailed as error:
            # A bad tag from another resource's attribute is no cause to replace this.
            raise failures.TagFailure(reason=str(error)) from error
        self.before_retagging(self.properties)
        # Before the stock steps: if this fails, none of them has to be done twice.
        if self._repairs_tags or self.keeper.is_behind(tags):
            with self._calling_tag_api(tags):
                self.keeper.write(tags)
        yield from stock
        self.after_tagging(after_props)

    def before_retagging(self, props: Any) -> None:
        """Run before the tags of a resource that already exists are written."""

    def after_tagging(self, props: Any) -> None:
        """Run once the resource is ready and has its tags."""

    def tags_are_behind(self, props: Any) -> bool:
        return self.keeper.is_behind(self.declared_tags(props))

    def drifted_keys(self, props: Any) -> list[str]:
        return self.keeper.drifted()

    # Noted as an update starts, since Heat then overwrites the last failure's reason.
    _repairs_tags = False

    def _needs_update(
        self, after: Any, before: Any, after_props: Any, *args: Any, **kwargs: Any
    ) -> bool:
        changed = super()._needs_update(after, before, after_props, *args, **kwargs)
        if self.external_id is not None or self.resource_id is None:
            return changed
        self._repairs_tags = failures.is_about_tags(self) or self._has_drifted(
            after_props
        )
        return changed or self._repairs_tags or self.tags_are_behind(after_props)

    def _has_drifted(self, props: Any) -> bool:
        """Look on every update, not just with --converge.

        Heat loses that flag on the way to any resource that depends on another.
        """
        try:
            return bool(self.drifted_keys(props))
        except Exception as error:
            LOG.warning('Could not compare the tags of %s: %s', self, error)
            # If it was asked for, the update is the place to report the error.
            return bool(self.converge)

    def needs_replace_failed(self) -> bool:
        return not failures.is_about_tags(self) and super().needs_replace_failed()

    @property
    def always_replace_on_check_failed(self) -> bool:
        return not failures.is_about_tags(self)

    def handle_check(self) -> None:
        getattr(super(), 'handle_check', lambda: None)()
        if self.external_id is not None or self.resource_id is None:
            return
        with self._calling_tag_api(self.declared_tags(self.properties), 'checked'):
            if keys := self.drifted_keys(self.properties):
                raise failures.TagFailure(
                    reason='These tags were changed or removed outside Heat: '
                    + ', '.join(map(errors.quoted, keys))
                )

    def delete(self) -> Task:
        if self.abandon_in_progress or self.t.deletion_policy() == self.t.RETAIN:
            self.release_tags()
        yield from super().delete()

    def prepare_abandon(self) -> Any:
        if self.stack.owner_id:
            abandonment.release_if_abandoned(self)
        return super().prepare_abandon()

    def release_tags(self) -> None:
        """Take the ``aws:`` tags off a resource that is leaving Heat's care."""
        if self.external_id is not None or self.resource_id is None:
            return
        try:
            self.keeper.release()
        except client.ClientError as error:
            # A resource that is gone has none, and nor has a cloud without the API.
            if not isinstance(error, client.NotFound | client.NotInstalled):
                events.warn(self, f"the 'aws:' tags could not be removed: {error}")

    def _checked_tags(self, props: Any) -> Tags:
        tags = self.declared_tags(props)
        self.validate_tags(tags)
        return tags

    @contextlib.contextmanager
    def _calling_tag_api(self, tags: Tags, done: str = 'written') -> Iterator[None]:
        """Fail if a user asked for tags. A plain stack must not depend on us."""
        try:
            yield
        except client.ClientError as error:
            if isinstance(error, client.NotFound) and self.action != self.CREATE:
                # The resource is gone: a failure that should replace it.
                raise
            reason = f'Tags could not be {done}: {error}'
            at_stake = {*tags, *self.keeper.written} - set(self.unasked_keys())
            if rules.count_user_tags(at_stake):
                raise failures.TagFailure(reason=reason) from error
            events.warn(self, f'{reason} The next update writes them.')
