"""Applies the tag policies to a resource that Heat is about to create.

Validation has already refused what it could see. This covers the values that come from
other resources, which are known only now.
"""

from typing import Any

from heat.common import exception

from heat_plugins.engine import events, nesting, previous_resources, stacks
from heat_plugins.tagging import api, policies
from heat_plugins.tagging.tagged_type import TaggedType
from nova_tags.model.records import Tags
from nova_tags.model.rules import Option


def admit(heat_resource: Any, resource_type: str, tags: Tags) -> list[Option]:
    """Refuse a resource that breaks a policy, or return the options for its tags."""
    violations = policies.violations_of_new(heat_resource, resource_type, tags)
    if not _is_always_admitted(heat_resource):
        policies.refuse(heat_resource, resource_type, violations)
        return [Option.DEFAULTS]
    for violation in violations:
        events.warn(heat_resource, f'going on, out of compliance. {violation.message}')
    return [Option.DEFAULTS, Option.REPORT]


def _is_always_admitted(heat_resource: Any) -> bool:
    """Tell whether a refusal would harm something that the stack already has."""
    top = nesting.top(heat_resource.stack)
    if top.state == (top.CREATE, top.IN_PROGRESS):
        return False
    if top.action in (top.RESTORE, top.ROLLBACK) and top.status == top.IN_PROGRESS:
        return True
    is_replacement = next(previous_resources.find(heat_resource), None) is not None
    return is_replacement or nesting.is_scaling(heat_resource.stack)


def check_replacement(server: Any, tagged_type: TaggedType, after: Any) -> None:
    """Stop an update that would replace a server with one that Nova refuses.

    Nova admits a replacement that breaks a policy only with Heat's service token. By
    the time that it answers, Heat has detached the old server's ports.
    """
    if tagged_type.resource_type != 'instance':
        return
    refusal = None
    with events.log_on_error('The replacement could not be checked'):
        refusal = _replacement_refusal(server, tagged_type, after)
    if refusal:
        events.warn(server, refusal)
        # Raised outside Heat's own steps, this leaves the resource's state as it is.
        raise exception.ResourceFailure(exception.Error(refusal), server, server.UPDATE)


def _replacement_refusal(
    server: Any, tagged_type: TaggedType, after: Any
) -> str | None:
    if not policies.enforced(server.context):
        return None
    props = after.properties(server.properties_schema, server.context)
    tags = tagged_type.desired_tags(server, props).tags
    violations = policies.violations_of_new(server, 'instance', tags)
    if not violations or api.TagApi(server.context).may_write_unchecked():
        return None
    before, old_props = server.frozen_definition(), stacks.stored_properties(server)
    try:
        server.preview_update(after, before, props, old_props, None)
    except exception.UpdateReplace:
        return (
            f'The server is not replaced. {violations[0].message} Heat cannot create '
            f'a server that breaks a policy, because {api.NO_SERVICE_ROLE}.'
        )
    return None
