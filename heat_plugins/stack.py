"""Heat's Stack class, with what the plugin adds to the life of a whole stack.

Heat's own hook for that, the lifecycle plugin, is not called by the convergence engine.
So this subclass takes the stock class's place, as our resource types take theirs.
"""

from typing import Any

from heat.engine import stack as heat_stack

from heat_plugins import conf
from heat_plugins.engine import contract, events, nesting, stacks
from heat_plugins.indexing import missing_index
from heat_plugins.tagging import drift, guards, old_failures, stack_tags


def install() -> None:
    if conf.settings.features:
        heat_stack.Stack = Stack


class Stack(heat_stack.Stack):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Heat's ``tags`` is an empty list whether or not the request had any.
        self._request_names_tags = kwargs.get('tags') is not None

    @property
    def _manages_tags(self) -> bool:
        # A nested stack's resources read the tags of the stacks around it.
        return conf.has_feature('tags') and not self.nested_depth and not self.owner_id

    def validate(self, *args: Any, **kwargs: Any) -> None:
        if self._manages_tags:
            with events.log_unless_refusal():
                self._complete_tags()
        if conf.has_feature('tags'):
            with events.log_unless_refusal():
                guards.check_removals(self)
        if conf.has_feature('index'):
            with events.log_unless_refusal():
                missing_index.validate(self)
        super().validate(*args, **kwargs)

    def _complete_tags(self) -> None:
        """Give the stack of a request the tags that the request leaves unsaid."""
        if self.adopt_stack_data and not self._request_names_tags:
            self.tags = stack_tags.from_export(self.adopt_stack_data)
        if (stored := stacks.before_update(self)) is None:
            return
        if not self._request_names_tags:
            self.tags = stored.tags
        stack_tags.keep_parent(self, stored)
        if nesting.can_refuse(self):
            stack_tags.validate_update(self, stored)

    def restore_data(self, snapshot: Any) -> Any:
        restored, template = super().restore_data(snapshot)
        if self._manages_tags:
            restored.tags = stack_tags.from_export(snapshot.data)
        return restored, template

    def converge_stack(
        self,
        template: Any,
        action: str = heat_stack.Stack.UPDATE,
        new_stack: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        if (
            conf.has_feature('tags')
            and action == self.DELETE
            and not kwargs.get('abandon')
        ):
            guards.check_stack_delete(self)
        if self._manages_tags and action != self.CREATE:
            old_failures.reset(self)
        if self._manages_tags and new_stack is not None:
            with events.log_on_error("The stack's tags could not be recorded"):
                stack_tags.before_replacing(self, action, template, new_stack)
        if conf.has_feature('index') and action in (self.CREATE, self.UPDATE):
            with events.log_on_error('The index variable could not be checked'):
                missing_index.warn(
                    self, action, self if new_stack is None else new_stack
                )
        return super().converge_stack(template, action, new_stack, *args, **kwargs)

    def rollback(self) -> Any:
        if self._manages_tags:
            with events.log_on_error("The stack's tags could not be rolled back"):
                stack_tags.roll_back(self)
        return super().rollback()

    def state_set(self, action: str, status: str, reason: str) -> Any:
        if self._manages_tags and (action, status) == (self.CHECK, self.COMPLETE):
            with events.log_on_error('Drifted tags could not be listed'):
                reason = drift.add_summary(self, reason)
        return super().state_set(action, status, reason)

    # Only the legacy engine calls the next three.

    def create(self, *args: Any, **kwargs: Any) -> Any:
        events.warn_stack(self, self.CREATE, contract.LEGACY_ENGINE)
        return super().create(*args, **kwargs)

    def update(self, *args: Any, **kwargs: Any) -> Any:
        events.warn_stack(self, self.UPDATE, contract.LEGACY_ENGINE)
        if self._manages_tags:
            old_failures.reset_loaded(self)
        return super().update(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        if self._manages_tags and self.id is not None:
            old_failures.reset_loaded(self)
        return super().delete(*args, **kwargs)
