"""Keeps Heat from starting on what a guard would stop half way.

Nova and Cinder refuse a guarded resource themselves, but by then Heat has detached its
volumes and deleted its neighbours.
"""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from heat.common import exception
from heat.engine import stack as heat_stack
from heat.engine.resources.openstack.heat import remote_stack
from heat.objects import stack as stack_objects

from heat_plugins.engine import events, nesting, stacks
from heat_plugins.tagging import api
from nova_tags import client
from nova_tags.model import protocol, resource_types
from nova_tags.model.rules import Option


def is_in_scaling_group(stack: Any) -> bool:
    """A group must be able to remove its members, so guards let Heat do that."""
    return any(
        stacks.is_a(link.resource_class(), nesting.SCALING_GROUP)
        for link in nesting.links(stack)
    )


def _is_member_stack(stack: Any) -> bool:
    """A group's own hidden stack is no member: it goes only with the whole group."""
    link = next(nesting.links(stack), None)
    return link is not None and is_in_scaling_group(link.parent)


def check_stack_delete(stack: Any) -> None:
    """The stack may be a nested one, which an update of its parent removes."""
    refusal = None
    with events.log_on_error("The stack's guards could not be checked"):
        if _may_be_guarded(stack.context) and not _is_member_stack(stack):
            refusal = _refusal(stack.context, _held_by(stack))
    if refusal:
        raise exception.Forbidden(
            action=f'stack delete on this stack. {refusal.rstrip(".")}'
        )


def check_removals(stack: Any) -> None:
    """Refuse an update that leaves out a guarded resource, or a stack that has one."""
    if (stored := stacks.before_update(stack)) is None or is_in_scaling_group(stored):
        return
    removed = stored.defn.enabled_rsrc_names() - stack.defn.enabled_rsrc_names()
    held = (found for name in removed for found in _held_by_resource(stored[name]))
    if removed and (refusal := _refusal(stack.context, held)):
        raise exception.StackValidationFailed(message=refusal)


def check_replacement(heat_resource: Any, after: Any) -> None:
    """Heat detaches a server's ports before it creates the replacement."""
    refusal = None
    with events.log_on_error('The guards of the resource could not be checked'):
        if _would_be_replaced(heat_resource, after) and not is_in_scaling_group(
            heat_resource.stack
        ):
            refusal = _refusal(heat_resource.context, _held_by_resource(heat_resource))
    if refusal:
        events.warn(heat_resource, refusal)
        # Raised outside Heat's own steps, this leaves the resource's state as it is.
        raise exception.ResourceFailure(
            exception.Error(refusal), heat_resource, heat_resource.UPDATE
        )


def _would_be_replaced(heat_resource: Any, after: Any) -> bool:
    if not _guardable_type(heat_resource):
        return False
    props = after.properties(heat_resource.properties_schema, heat_resource.context)
    before, old_props = (
        heat_resource.frozen_definition(),
        stacks.stored_properties(heat_resource),
    )
    try:
        heat_resource.preview_update(
            after, before, props, old_props, None, check_init_complete=True
        )
    except exception.UpdateReplace:
        return True
    return (
        heat_resource.status == heat_resource.FAILED
        and heat_resource.needs_replace_failed()
    )


class _Guarded(dict[str, bool]):
    """Kept for the length of one request."""


def _may_be_guarded(context: Any) -> bool:
    known = context.cache(_Guarded)
    if not known:
        try:
            known['project'] = api.TagApi(context).may_be_guarded()
        except client.ClientError:
            # Without nova-api, Heat can delete no server, and Cinder guards its own.
            known['project'] = False
    return known['project']


def _refusal(context: Any, resources: Iterable[tuple[str, str]]) -> str | None:
    if not _may_be_guarded(context):
        return None
    try:
        return next(iter(api.TagApi(context).guard_refusals(list(resources))), None)
    except client.Unavailable as error:
        return str(error)


def _held_by(stack: Any) -> Iterator[tuple[str, str]]:
    for heat_resource in stack.iter_resources():
        yield from _held_by_resource(heat_resource)


def _held_by_resource(heat_resource: Any) -> Iterator[tuple[str, str]]:
    """Yield the type and the id of all that deleting the resource would delete."""
    is_retained = heat_resource.t.deletion_policy() == heat_resource.t.RETAIN
    if is_retained or heat_resource.external_id or not heat_resource.resource_id:
        return
    if type_name := _guardable_type(heat_resource):
        yield type_name, heat_resource.resource_id.lower()
    elif heat_resource.has_nested() or stacks.is_a(
        heat_resource, remote_stack.RemoteStack
    ):
        context = heat_resource.context
        # A stack in another region is not in this database, and is checked there.
        if stack_objects.Stack.get_by_id(
            context, heat_resource.resource_id, eager_load=False
        ):
            yield from _held_by(
                heat_stack.Stack.load(context, heat_resource.resource_id)
            )


def _guardable_type(heat_resource: Any) -> str | None:
    tagged_type = getattr(heat_resource, 'tagged_type', None)
    type_name = tagged_type.resource_type if tagged_type else None
    return type_name if type_name in resource_types.guardable() else None


class MemberTransport:
    """Stands in for a client's transport, to remove a scaling group's member."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._stock: Any = None

    def wrap(self, stock_client: Any, manager_name: str) -> Any:
        """Return a copy of Nova's or Cinder's client, which other resources share."""
        self._stock = stock_client.client
        wrapped, manager = (
            copy.copy(stock_client),
            copy.copy(getattr(stock_client, manager_name)),
        )
        manager.api, wrapped.client = wrapped, self
        setattr(wrapped, manager_name, manager)
        return wrapped

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stock, name)

    def delete(self, url: str, **more: Any) -> Any:
        return self._send(self._stock.delete, url, more)

    def post(self, url: str, **more: Any) -> Any:
        return self._send(self._stock.post, url, more)

    def _send(self, send: Any, url: str, more: dict[str, Any]) -> Any:
        """Only a request that a guard has stopped needs Heat's service token."""
        try:
            return send(url, **more)
        except Exception as error:
            if getattr(error, 'code', None) not in (403, 503):
                raise
            headers = {protocol.OPTIONS_HEADER: Option.REPORT.value}
            login = api.with_service_token(self._context)
            return send(url, headers=headers, auth=login, **more)
