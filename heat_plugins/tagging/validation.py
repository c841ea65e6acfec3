"""Refuses a template over its tags, before Heat creates, changes or stores anything."""

from typing import Any

from heat.common import exception
from heat.engine.resources.openstack.heat import resource_group
from heat.objects import resource as resource_objects

from heat_plugins.engine import events, nesting, stacks
from heat_plugins.tagging import api, desired, policies, unresolved_values
from heat_plugins.tagging.tagged_type import TaggedType
from nova_tags import client
from nova_tags.model import errors, heat_tags
from nova_tags.model.records import Tags
from nova_tags.model.rule_kinds.base import MISSING
from nova_tags.model.text import normalize


def validate_pairs(heat_resource: Any, given: heat_tags.Pairs) -> Tags:
    """Return the tags that a template gives, unless one is invalid."""
    try:
        return heat_tags.parse(given)
    except errors.TagError as error:
        raise _error(heat_resource, 'Tag error', str(error)) from None


def validate_resource(heat_resource: Any, tagged_type: TaggedType) -> None:
    if not (tagged_type.resource_type and tagged_type.tags_property):
        return
    known = desired.known_pairs(heat_resource, tagged_type.tags_property)
    own = validate_pairs(heat_resource, known)
    if tagged_type.metadata_api and (unfit := heat_tags.unfit_metering_keys(own)):
        raise _error(
            heat_resource,
            'Tag error',
            f'The tag {errors.quoted(unfit[0])} is copied to metadata, so its key can '
            f'hold only ASCII letters, digits, spaces and "-_:.", and its value at '
            f'most 255 characters',
        )
    if policies_apply(heat_resource):
        tags = desired.for_resource(heat_resource, known).tags
        _validate_policies(heat_resource, tagged_type, tagged_type.resource_type, tags)


def policies_apply(heat_resource: Any) -> bool:
    """Adopted resources exist already, so no policy refuses them."""
    is_adoption = nesting.path(heat_resource.stack)[0].adopt_stack_data
    return not is_adoption and bool(policies.enforced(heat_resource.context))


def stored_row(heat_resource: Any) -> Any:
    """Return the row that a resource under validation stands for, if it is not new."""
    stack_id = stacks.stored_id(nesting.path(heat_resource.stack)[0])
    row = parent = None
    for stack, name in nesting.named_path(heat_resource):
        if stack_id is None:
            return None
        if (size := _group_size(parent, stack)) is None:
            row = resource_objects.Resource.get_by_name_and_stack(
                heat_resource.context, name, stack_id
            )
        else:
            # One member is validated for all, so it is new if any member is.
            members = nesting.rows(heat_resource.context, stack_id)
            named = [member for member in members if member.name == name] or members
            row = named[-1] if len(members) >= max(size, 1) else None
        stack_id = row.physical_resource_id if row else None
        parent = stack[name]
    return row if stack_id else None


def _validate_policies(
    heat_resource: Any, tagged_type: TaggedType, resource_type: str, tags: Tags
) -> None:
    """Validate a new resource in full, and an existing one on the keys that change."""
    unresolved = unresolved_values.tag_keys(heat_resource)
    if unresolved is None:
        return
    row = stored_row(heat_resource)
    before = _desired_before(heat_resource, tagged_type, row) if row else None
    if before is None:
        violations = policies.violations_of_new(heat_resource, resource_type, tags)
    else:
        violations = policies.policy_set(
            heat_resource, resource_type
        ).violations_caused(before, tags)
    if not nesting.path(heat_resource.stack)[0].strict_validate:
        # Only a template is being validated: the stack's tags may supply these.
        violations = [
            violation for violation in violations if violation.problem != MISSING
        ]
    unresolved_names = set(map(normalize, unresolved))
    violations = [
        violation
        for violation in violations
        if normalize(violation.found) not in unresolved_names
    ]
    policies.refuse(heat_resource, resource_type, violations)
    if before is not None:
        known = {key: value for key, value in before.items() if key not in unresolved}
        _validate_protected(heat_resource, resource_type, row, known, tags)


def _validate_protected(
    heat_resource: Any, resource_type: str, row: Any, before: Tags, after: Tags
) -> None:
    context = heat_resource.context
    refusals = policies.protected_changes(context, before, after, resource_type)
    if not refusals:
        return
    # A member may bring the template into line with a manager's correction.
    live: Tags = before
    with events.ignore_expected('The live tags are unknown', client.ClientError):
        live = api.TagApi(context).get(resource_type, row.physical_resource_id)
    for key, message in refusals.items():
        if key in live and live[key] != after.get(key):
            raise _error(heat_resource, errors.PolicyViolation.reason, message)


def _desired_before(
    heat_resource: Any, tagged_type: TaggedType, row: Any
) -> Tags | None:
    """Return what the stack asked for so far, or None if it had no such resource."""
    earlier = stacks.load(heat_resource.context, row.stack_id).get(row.name)
    if type(earlier) is not type(heat_resource):
        return None
    return tagged_type.desired_tags(earlier, stacks.stored_properties(earlier)).tags


def _group_size(parent: Any, members: Any) -> int | None:
    if stacks.is_a(parent, resource_group.ResourceGroup):
        return parent.get_size() or 0
    return len(members) if stacks.is_a(parent, nesting.SCALING_GROUP) else None


def _error(heat_resource: Any, name: str, message: str) -> Exception:
    path = [heat_resource.stack.t.RESOURCES, heat_resource.name]
    return exception.StackValidationFailed(name, path, message)
