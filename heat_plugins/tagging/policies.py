"""The enforced tag policies, as far as Heat can apply them itself.

The tag API sees only the creation of a server. Without this, a volume that lacks a
required tag would be created, and only then reported.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from heat.common import exception

from heat_plugins.engine import events
from heat_plugins.tagging import api
from nova_tags import client
from nova_tags.model import compliance, errors
from nova_tags.model.policies import Policy
from nova_tags.model.records import Tags
from nova_tags.model.variables import Variables


class _CachedPolicies(NamedTuple):
    request_id: str
    policies: list[Policy]


# By project. A stack's resources share one answer, which is also used in an outage.
_cache_by_project: dict[str, _CachedPolicies] = {}


def enforced(context: Any) -> list[Policy]:
    last = _cache_by_project.get(context.project_id)
    if last and last.request_id == context.request_id:
        return last.policies
    policies = last.policies if last else []
    with events.log_on_error('The tag policies could not be read'):
        policies = _read(context)
    _cache_by_project[context.project_id] = _CachedPolicies(
        context.request_id, policies
    )
    return policies


def _read(context: Any) -> list[Policy]:
    try:
        views = api.TagApi(context).policies()
    except client.NotInstalled:
        return []
    policies = compliance.enforced(map(Policy.from_view, views))
    return [policy for policy in policies if policy.binds(context.project_id)]


def policy_set(heat_resource: Any, resource_type: str) -> compliance.PolicySet:
    context = heat_resource.context
    # Under a trust Heat may not know the names, though the tag API does.
    variables = Variables.of_login(
        context.user_name or context.user_id, context.project_name or context.project_id
    )
    return compliance.PolicySet(
        enforced(context), heat_resource.stack.tenant_id, resource_type, variables
    )


def violations_of_new(
    heat_resource: Any, resource_type: str, tags: Tags
) -> list[compliance.Violation]:
    return policy_set(heat_resource, resource_type).violations_of_new(tags)


def protected_changes(
    context: Any, before: Tags, after: Tags, resource_type: str | None = None
) -> dict[str, str]:
    """Return a message for each key that the caller may not change or remove.

    With no type, a key counts that a policy protects on any type.
    """
    found = {}
    for policy in enforced(context):
        if resource_type and not policy.covers(resource_type):
            continue
        for key, rule in policy.keys.items():
            if rule.is_protected and key in before and before[key] != after.get(key):
                found[key] = (
                    f'The tag policy {errors.quoted(policy.name)} protects the tag '
                    f'{errors.quoted(key)}: only a manager or an admin can change it.'
                )
    with events.log_on_error("The caller's rights could not be read"):
        if found and api.TagApi(context).may_write_protected():
            return {}
    return found


def refused_changes(
    heat_resource: Any, resource_type: str, before: Tags, after: Tags
) -> dict[str, str]:
    """Return a message for each key whose change the tag API would refuse."""
    violations = policy_set(heat_resource, resource_type).violations_caused(
        before, after
    )
    refusals = {violation.found: violation.message for violation in violations}
    return refusals | protected_changes(
        heat_resource.context, before, after, resource_type
    )


def refuse(
    heat_resource: Any, resource_type: str, violations: Sequence[compliance.Violation]
) -> None:
    try:
        compliance.refuse(violations, f'the {resource_type}')
    except errors.PolicyViolation as error:
        path = [heat_resource.stack.t.RESOURCES, heat_resource.name]
        raise exception.StackValidationFailed(error.reason, path, str(error)) from None
