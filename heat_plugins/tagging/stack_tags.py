"""Makes a stack's tags last. Heat treats them as labels, and often drops them."""

from typing import Any

from heat.common import exception
from heat.engine import api as heat_api

from heat_plugins.engine import events
from heat_plugins.engine.remote_parent import RemoteParent
from heat_plugins.tagging import desired, policies, resource_tags
from nova_tags.model import errors, heat_tags

# In the parameter_defaults of a template's environment: the tags that the stack had
# before the template was applied. Heat stores the template and the stack's new tags
# together, and rolls back only the template.
_PREVIOUS_TAGS = 'nova_tags:previous_stack_tags'


def from_export(data: Any) -> list[str]:
    """Return the tags in the data of an abandoned stack, or of a snapshot."""
    try:
        return heat_api.extract_args({'tags': data.get('tags') or []})['tags']
    except ValueError as error:
        raise exception.StackValidationFailed(message=str(error)) from None


def keep_parent(stack: Any, stored: Any) -> None:
    """Keep an OS::Heat::Stack's child tied to it when a user updates the child."""
    parent = RemoteParent.of(stored)
    if parent and not RemoteParent.of(stack):
        parent.add_to(stack.env.param_defaults)


def validate_update(stack: Any, stored: Any) -> None:
    """Refuse a change to a protected tag, which new resources would get unchecked."""
    if refusals := _protected_changes(stored, stack):
        message = ' '.join(refusals.values())
        raise exception.StackValidationFailed(
            errors.PolicyViolation.reason,
            message=f"The stack's tags are refused. {message}",
        )


def before_replacing(stack: Any, action: str, template: Any, new_stack: Any) -> None:
    """Prepare for an update or a restore to give the stack new tags."""
    # First, as the environment may hold an earlier or a forged record.
    template.env.param_defaults[_PREVIOUS_TAGS] = list(stack.tags)
    if action == stack.RESTORE:
        _keep_protected(stack, new_stack)
    if sorted(stack.tags) == sorted(new_stack.tags):
        del template.env.param_defaults[_PREVIOUS_TAGS]
    _warn_of_removed(stack, action, new_stack.tags)


def roll_back(stack: Any) -> None:
    """Give the stack the tags that belong to the template that it returns to."""
    previous = stack.env.param_defaults.get(_PREVIOUS_TAGS)
    if previous is not None and stack.prev_raw_template_id is not None:
        _warn_of_removed(stack, stack.ROLLBACK, previous)
        stack.tags = previous


def _keep_protected(stack: Any, restored: Any) -> None:
    """Keep a restore from making a change that its caller could not make."""
    for key, message in _protected_changes(stack, restored).items():
        others = [label for label in restored.tags if _key(label) != key]
        present = [label for label in stack.tags if _key(label) == key]
        restored.tags = others + present
        events.warn_stack(
            stack, stack.RESTORE, f'a stack tag stays as it is. {message}'
        )


def _warn_of_removed(stack: Any, action: str, new_tags: list[str]) -> None:
    old_keys = set(filter(None, map(_key, stack.tags)))
    if removed := sorted(old_keys - set(map(_key, new_tags))):
        events.warn_stack(
            stack,
            action,
            f'these stack tags are removed from the stack and its resources: '
            f'{resource_tags.listed(removed)}',
        )


def _protected_changes(old_stack: Any, new_stack: Any) -> dict[str, str]:
    before, after = desired.for_stack(old_stack), desired.for_stack(new_stack)
    if before.items() <= after.items():
        return {}
    return policies.protected_changes(new_stack.context, before, after)


def _key(label: str) -> str | None:
    tag = heat_tags.parse_stack_tag(label)
    return tag.key if tag else None
